/** The document's named schemas, of which a generated client makes its types. */

import { z } from "zod";
import * as exploring from "../../../lib/api/exploring.ts";
import * as measures from "../../../lib/api/measures.ts";
import { problemSchema } from "../../../lib/api/problems.ts";
import * as schemas from "../../../lib/api/schemas.ts";
import {
  diagnosisSchema,
  findingSchema,
} from "../../../lib/diagnosis/findings.ts";
import { jobSchema } from "../../../lib/job/schema.ts";
import { CHAT_COMPONENTS } from "../chat/document.ts";
import { jobInputDocument } from "./job-input.ts";

export const COMPONENTS: Record<string, z.ZodType> = {
  JobView: schemas.jobViewSchema,
  JobDetail: schemas.jobDetailSchema,
  JobPage: schemas.jobPageSchema,
  Job: jobSchema,
  CheckedJob: schemas.checkedJobSchema,
  Summary: measures.summarySchema,
  StepMetrics: measures.stepMetricsSchema,
  EvalMetrics: measures.evalMetricsSchema,
  SftMetrics: measures.sftMetricsSchema,
  MetricsPage: schemas.metricsPageSchema,
  Sample: measures.sampleSchema,
  SamplePage: schemas.samplePageSchema,
  EvaluationPage: exploring.evaluationPageSchema,
  GroupPage: exploring.groupPageSchema,
  Series: exploring.seriesSchema,
  Diagnosis: diagnosisSchema,
  Finding: findingSchema,
  Event: schemas.eventSchema,
  Artifact: schemas.artifactSchema,
  ArtifactList: schemas.artifactListSchema,
  Dataset: schemas.datasetSchema,
  DatasetPage: schemas.datasetPageSchema,
  RecipeList: schemas.recipeListSchema,
  Cluster: schemas.clusterSchema,
  Caller: schemas.callerSchema,
  Health: schemas.healthSchema,
  Problem: problemSchema,
  ...CHAT_COMPONENTS,
};

export function componentSchemas(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(COMPONENTS)) {
    registry.add(schema, { id });
  }
  const made = z.toJSONSchema(registry, {
    uri: (id) => reference(id).$ref,
    override: ({ jsonSchema }) => {
      // A later release may add fields, which a generated client must not refuse.
      if (jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
      // Every integer has this bound, which the page would show as its example.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER)
        delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER)
        delete jsonSchema.maximum;
    },
  });
  const named = Object.entries(made.schemas).map(
    ([id, { $id, $schema, ...schema }]) => [id, schema],
  );
  return { JobInput: jobInputDocument(), ...Object.fromEntries(named) };
}

export function reference(id: string): { $ref: string } {
  return { $ref: `#/components/schemas/${id}` };
}
