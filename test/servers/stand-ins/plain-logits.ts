import { readArchitecture } from "../../../lib/model/config.ts";
import { forward, readCheckpoint } from "./model.ts";

/** The base model's logits before each token of the reply. */
export function plainLogits(folder: string, prompt: number[], reply: number[]) {
  const [architecture, weights] = [
    readArchitecture(folder),
    readCheckpoint(folder),
  ];
  const past = [];
  return [...prompt, ...reply.slice(0, -1)]
    .map((id) => forward(architecture, weights, null, id, past))
    .slice(prompt.length - 1);
}
