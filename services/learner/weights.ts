/** The weights that a job trains. The loop need not know if they are an adapter. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Checksums, Trainer } from "../../lib/engine/engine.ts";
import { TEMPLATE_FILE } from "../../lib/model/chat-template.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { draftBest } from "../../lib/runs/best.ts";
import { hashNewestCheckpoint } from "../../lib/runs/checkpoints.ts";
import type { RunState } from "../../lib/runs/state.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import type { Results } from "../../lib/telemetry/summary.ts";
import type { OpenLine } from "./line.ts";
import {
  type KindParts,
  startAdapter,
  startAllWeights,
} from "./weight-kinds.ts";

interface WeightParts extends KindParts {
  onEvent: OnEvent;
}

/** The trainer must make no update while one of these calls is running. */
export interface TrainedWeights {
  trainer: Trainer;
  /** The state of the checkpoint that the run goes on from, if any. */
  resumed: RunState | undefined;
  publish(line: Pick<OpenLine, "publish">, version: number): Promise<void>;
  /** One that is the `best` is kept until another is. */
  checkpoint(state: RunState, options?: { best?: boolean }): Promise<void>;
  /** Writes `final/`, `best/` and the summary. */
  finish(results: Results): Promise<Summary>;
}

/** Begins the run, from its newest checkpoint if it has one. */
export async function openTrainedWeights(
  parts: WeightParts,
): Promise<TrainedWeights> {
  const { job, run, onEvent } = parts;
  const notify = (message: string): void =>
    onEvent({ type: "notice", message });
  const saved = run.begin(notify, await hashNewestCheckpoint(run.folder));
  const kind = await (job.lora
    ? startAdapter(parts, job.lora, saved?.folder)
    : startAllWeights(parts, saved?.folder));
  const { trainer } = kind;
  const template = ownTemplate(parts);

  async function writeWeights(folder: string): Promise<Checksums> {
    const checksums = await kind.write(folder);
    if (template !== null) writeFileSync(join(folder, TEMPLATE_FILE), template);
    return checksums;
  }
  return {
    trainer,
    resumed: saved?.state,
    async publish(line, version): Promise<void> {
      const { weights, free } = await kind.offer(version);
      await line.publish(version, weights, free);
    },
    async checkpoint(state, options): Promise<void> {
      const draft = await run.draft(async (folder) => ({
        ...(await writeWeights(folder)),
        ...(await trainer.saveState(folder)),
      }));
      try {
        run.checkpoint(state, draft, options);
      } finally {
        await run.sweep();
      }
    },
    async finish(results): Promise<Summary> {
      const final = await run.draft(writeWeights);
      const best = await draftBest(run, notify);
      try {
        return run.finish({ final, best }, results);
      } finally {
        await run.sweep();
      }
    },
  };
}

/** A template that renders prompts as the job does, unless the model's own does. */
function ownTemplate({ job: { template }, model }: WeightParts): string | null {
  const { text, path, raw } = template;
  const changed =
    text || path || raw || Object.keys(template.arguments).length > 0;
  return changed
    ? loadTokenizer(model.folder, template).templateSource()
    : null;
}
