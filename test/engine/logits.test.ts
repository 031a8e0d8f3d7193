import { expect, test } from "vitest";
import { writeWideModel } from "../../bench/memory/logits.ts";
import { withScratchFolder } from "../../bench/scratch.ts";
import { range, sum } from "../../lib/arrays.ts";
import { scoreEdges } from "../../lib/engine/head-pass.ts";
import { paddedIntegers } from "../../lib/engine/padding.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openWeights } from "../../lib/model/weights.ts";
import {
  asSequence,
  joined,
  KERNELS,
  localEngine,
  randomIds,
  relativeError,
} from "./harness.ts";

test("log-probs over 151,936 tokens are the same in chunks as all at once", () =>
  withScratchFolder(async (folder) => {
    const { vocab, hidden: width } = writeWideModel(folder);
    const { model } = localEngine(folder, KERNELS[0]);
    const { head } = model.weights;
    // Three replies of 64 tokens, so one chunk is full and one is not.
    const replies = range(3).map((i) =>
      asSequence([i], randomIds(i, 64, vocab)),
    );
    const [tree] = packSequences(replies, 256);
    const hidden = tf.randomNormal([192, width], 0, 4, "float32", 1);

    const { scores } = scoreEdges(
      { model, head, tree, hidden, temperature: 1 },
      false,
    );
    const chunked = joined(scores.map(({ logprobs }) => logprobs));
    const { logprobs } = model.run.score({
      x: hidden,
      head,
      targets: paddedIntegers(tree.edges.targets, 192),
      temperature: tf.scalar(1),
      count: tf.scalar(192, "int32"),
      slopes: false,
    });
    expect(relativeError(chunked, logprobs.dataSync())).toBeLessThan(1e-6);

    // The last of them again, in float64.
    const file = openWeights(folder);
    const table = toFloat32(
      file.read("model.embed_tokens.weight", [vocab, width]),
    );
    const norm = toFloat32(file.read("model.norm.weight", [width]));
    file.close();
    const x = [...hidden.dataSync().subarray(-width)];
    const rms = Math.sqrt(sum(x.map((value) => value ** 2)) / width + 1e-6);
    const logit = (id) =>
      x.reduce(
        (total, value, i) =>
          total + (value / rms) * norm[i] * table[id * width + i],
        0,
      );
    const total = sum(range(vocab).map((id) => Math.exp(logit(id))));
    expect(chunked.at(-1)).toBeCloseTo(
      logit(replies[2].ids.at(-1)) - Math.log(total),
      4,
    );
  }));
