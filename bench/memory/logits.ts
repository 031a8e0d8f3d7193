/** A backward pass whose logits would take 10 GB, on a model that is nearly all head. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { LOGIT_ROWS } from "../../lib/engine/buckets.ts";
import type { Sequence } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { type Architecture, weightList } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { fromFloat32 } from "../../lib/model/floats.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";
import { WEIGHTS_FILE } from "../../lib/model/weights.ts";
import { randomStream } from "../../lib/random.ts";
import { type Figure, share } from "./figure.ts";

const [REPLIES, TOKENS, VOCAB] = [8, 2048, 151_936];
const random = randomStream(0);

export function writeWideModel(folder: string): Architecture {
  const config = {
    model_type: "qwen2",
    num_hidden_layers: 1,
    hidden_size: 32,
    intermediate_size: 64,
    num_attention_heads: 1,
    num_key_value_heads: 1,
    vocab_size: VOCAB,
    tie_word_embeddings: true,
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const architecture = readArchitecture(folder);
  const tensors = weightList(architecture).map(({ name, shape }) => {
    const values = new Float32Array(shape.reduce((a, b) => a * b));
    return [
      name,
      fromFloat32(
        values.map(() => random() - 0.5),
        shape,
      ),
    ];
  });
  writeSafetensors(join(folder, WEIGHTS_FILE), Object.fromEntries(tensors));
  return architecture;
}

function reply(): Sequence {
  const ids = range(1 + TOKENS).map(() => Math.floor(random() * VOCAB));
  return { ids, mask: ids.map((_, i) => Number(i > 0)) };
}

export async function logitFigures(folder: string): Promise<Figure[]> {
  const adapter = initialAdapter(
    writeWideModel(folder),
    { rank: 4, alpha: 8 },
    0,
  );
  const engine = await startEngine({
    folder,
    precision: "bf16",
    longestSequence: 1 + TOKENS,
  });
  try {
    const trainer = await engine.startTraining(adapter);
    const before = await engine.usage();
    await trainer.backward(
      range(REPLIES).map(reply),
      1,
      ({ logprobs }) => logprobs,
    );
    const grown =
      (await engine.usage()).peakMemoryBytes - before.peakMemoryBytes;
    const name = `Learning from ${REPLIES} x ${TOKENS} tokens x ${VOCAB} logits`;
    return [
      share(`${name}, against one chunk`, grown, 4 * LOGIT_ROWS * VOCAB, 4),
      share(
        "The same, against all of them",
        grown,
        4 * REPLIES * TOKENS * VOCAB,
        0.05,
      ),
    ];
  } finally {
    await engine.close();
  }
}
