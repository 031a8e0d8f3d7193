/** The adapter folders that a learner writes, and spoiled copies. */

import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startEngine } from "../../../lib/engine/start.ts";
import { adapterShape } from "../../../lib/model/adapter.ts";
import { readArchitecture } from "../../../lib/model/config.ts";
import { writePeftAdapter } from "../../../lib/model/peft.ts";
import { newPrefix, versionName } from "../../../lib/pools/names.ts";
import { Shelf } from "../../../lib/pools/shelf.ts";
import { trialAdapter } from "../../../lib/pools/trial.ts";
import { readReference, replySequence } from "../reference.ts";
import type { Case } from "./check.ts";

/** The log-probs that each must give are the engine's. */
export async function adapterCases(
  family: string,
  scratch: string,
): Promise<Case[]> {
  const { modelFolder: model, promptIds, base } = readReference(family);
  const architecture = readArchitecture(model);
  const rslora = adapterShape({
    rank: 6,
    alpha: 8,
    rslora: true,
    targets: ["k_proj", "down_proj"],
  });
  const adapters = {
    "every projection": trialAdapter(
      architecture,
      adapterShape({ rank: 16, alpha: 32 }),
      0.2,
    ),
    rsLoRA: { ...trialAdapter(architecture, rslora, 0.2), rslora: true },
  };
  const shelf = new Shelf(
    { folder: scratch, serverFolder: scratch },
    newPrefix(),
  );
  const origin = { name: model, revision: null };
  const { ids } = base.greedy;
  const engine = await startEngine({
    folder: model,
    precision: "float32",
    longestSequence: 128,
  });
  const cases: Case[] = [];
  try {
    for (const [index, [kind, adapter]] of Object.entries(adapters).entries()) {
      await engine.loadAdapter(kind, adapter);
      const [{ logprobs }] = await engine.score(
        kind,
        [replySequence(promptIds, ids)],
        1,
      );
      const add = (how: string, folder: string, refusal?: RegExp) => {
        const given = {
          model,
          folder,
          promptIds,
          ids,
          logprobs: [...logprobs],
        };
        cases.push({
          name: `${family}, ${kind}, ${how}`,
          judge: "adapter",
          given,
          refusal,
        });
      };
      const version = versionName(shelf.prefix, index);
      await shelf.putAdapter(version, adapter, architecture, origin);
      add("in a pool's folder", shelf.serverPath(version));
      const final = join(scratch, `${family}-${index}`);
      mkdirSync(final);
      writePeftAdapter(final, adapter, architecture, origin);
      add("as a run's result", final);
      if (family !== "llama" || !adapter.rslora) continue;

      const spoil = (
        how: string,
        file: string,
        from: string,
        to: string,
        refusal: RegExp,
      ) => {
        const copy = `${final}-${cases.length}`;
        cpSync(final, copy, { recursive: true });
        const bytes = readFileSync(join(copy, file), "latin1");
        writeFileSync(join(copy, file), bytes.replaceAll(from, to), "latin1");
        add(how, copy, refusal);
      };
      const [config, weights] = [
        "adapter_config.json",
        "adapter_model.safetensors",
      ];
      spoil(
        "with a wrong prefix",
        weights,
        "model.layers",
        "other.layers",
        /log-probs differ/,
      );
      spoil(
        "with a wrong scale",
        config,
        '"use_rslora": true',
        '"use_rslora": false',
        /log-probs differ/,
      );
      spoil(
        "marked as DoRA",
        config,
        '"bias"',
        '"use_dora": true, "bias"',
        /DoRA/,
      );
    }
  } finally {
    await engine.close();
  }
  return cases;
}
