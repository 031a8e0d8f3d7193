/** Takes gradients straight from the passes, with no optimiser around them. */

import { dispose, tidy } from "../../lib/engine/executor.ts";
import { loraGradient } from "../../lib/engine/lora.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";
import { forwardTree } from "../../lib/engine/tree-pass.ts";
import { WeightGradient } from "../../lib/engine/weight-gradient.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { weightList } from "../../lib/model/architecture.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { modelFolder } from "./harness.ts";

/** Each sequence has its loss's `coefficients`, and may have `entropies` too. */
function runPasses(model, policy, sequences, settings, onAdapterGradient) {
  const { temperature = 0.7, maxRows = 512, ...options } = settings;
  const logprobs = [];
  for (const tree of packSequences(sequences, maxRows)) {
    const members = tree.members.map(({ index }) => sequences[index]);
    const pass = forwardTree(model, policy, tree, temperature, options);
    tree.members.forEach(({ index }, i) => {
      logprobs[index] = pass.scores[i].logprobs;
    });
    pass.backward(
      members.map(({ coefficients }) => coefficients),
      onAdapterGradient,
      members.map(({ entropies }) => entropies),
    );
    pass.dispose();
  }
  return logprobs;
}

function adapterPolicy(model, adapter) {
  return tidy(() =>
    model.policy(
      adapter,
      adapter.layers.map((layer) => tf.tensor1d(layer)),
    ),
  );
}

export function adapterGradient(model, adapter, sequences, settings = {}) {
  const policy = adapterPolicy(model, adapter);
  const layers = adapter.layers.map(({ length }) => new Float32Array(length));
  const logprobs = runPasses(model, policy, sequences, settings, (i, pairs) => {
    const values = tidy(() => loraGradient(adapter, pairs).dataSync());
    layers[i] = layers[i].map((total, j) => total + values[j]);
  });
  dispose(policy);
  return { layers, logprobs };
}

/** The checkpoint's own weights, by way of float32 masters. */
export function wholePolicy(model, family) {
  const file = openWeights(modelFolder(family));
  const policy = model.policyFromMasters((name, shape) =>
    tf.tensor(toFloat32(file.read(name, shape)), shape),
  );
  file.close();
  return policy;
}

export function wholeGradient(model, policy, sequences, settings = {}) {
  const into = new WeightGradient(model);
  runPasses(model, policy, sequences, { ...settings, into }, undefined);
  const gradient = Object.fromEntries(
    weightList(model.options.architecture).map(({ name }) => [
      name,
      tidy(() => into.read(name).dataSync()),
    ]),
  );
  into.dispose();
  return gradient;
}
