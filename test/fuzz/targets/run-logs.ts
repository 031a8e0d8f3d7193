import { join } from "node:path";
import { runsCsv } from "../../../cli/report/csv.ts";
import { markdownOf } from "../../../cli/report/markdown.ts";
import { diagnoses, results } from "../../../cli/report/overview.ts";
import { replyBlocks } from "../../../cli/report/replies.ts";
import { readRun } from "../../../cli/report/run-data.ts";
import {
  evaluationTable,
  passTable,
  stepTable,
} from "../../../cli/report/tables.ts";
import { seriesSchema } from "../../../lib/api/exploring.ts";
import { sampleSchema, stepMetricsSchema } from "../../../lib/api/measures.ts";
import { diagnosisSchema } from "../../../lib/diagnosis/findings.ts";
import { RunFollower } from "../../../lib/diagnosis/run.ts";
import { readRecord } from "../../../lib/runs/record.ts";
import { ColumnCache } from "../../../services/api/columns.ts";
import { readGroups } from "../../../services/api/groups.ts";
import { readLogPage } from "../../../services/api/log-pages.ts";
import { thinned } from "../../../services/api/thinning.ts";
import { FORMAT_1 } from "../../promises/format-1.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

const RUN = join(FORMAT_1, "run");
const { job } = readRecord(RUN);

/** As the API and a report read a run. What the API sends must fit its schemas. */
export default defineTarget({
  seeds() {
    const files = Object.entries(readFiles(RUN));
    const finished = Object.fromEntries(
      files.filter(([name]) => !name.includes("/")),
    );
    const { "summary.json": _, ...unfinished } = finished;
    return [finished, unfinished];
  },
  only: /^(job\.json|summary\.json|(metrics|evals|samples)\.jsonl)$/,
  quickCases: 100,
  async run(folder) {
    const metrics = join(folder, "metrics.jsonl");
    const samples = join(folder, "samples.jsonl");
    readLogPage(metrics, stepMetricsSchema, { limit: 100 });
    readLogPage(samples, sampleSchema, { limit: 100 });
    readGroups(samples, { step: 2, split: "train", limit: 100 });
    const columns = await new ColumnCache().read(metrics);
    seriesSchema.parse(thinned(columns, { log: "metrics", points: 2 }));
    const { diagnosis } = await new RunFollower(job, folder).catchUp();
    diagnosisSchema.parse(diagnosis);
    const run = readRun(folder, "run");
    const details = [evaluationTable, passTable, stepTable, replyBlocks];
    markdownOf([
      ...diagnoses([run]),
      ...results([run]),
      ...details.flatMap((blocksOf) => blocksOf(run)),
    ]);
    runsCsv([run]);
  },
});
