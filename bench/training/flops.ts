/**
 * The useful FLOPs of one of TRL's steps: the engine's own formula, applied to
 * the tokens that TRL sampled. Tokens are distinct if their prefixes are. TRL is
 * credited for flat groups, which it trains on and Cohort skips.
 */

import { at } from "../../lib/arrays.ts";
import { usefulFlops } from "../../lib/engine/flops.ts";
import { adapterLayout } from "../../lib/model/adapter.ts";
import {
  type Architecture,
  PROJECTIONS,
} from "../../lib/model/architecture.ts";
import type { TrlStep } from "./trl.ts";

interface TreeNode {
  children: Map<number, TreeNode>;
  position: number;
}

interface Trained {
  lora: { rank: number; alpha: number } | null;
  loss: { beta: number };
}

export function stepFlops(
  architecture: Architecture,
  { lora, loss }: Trained,
  { promptIds, replyIds }: Pick<TrlStep, "promptIds" | "replyIds">,
): number {
  const root: TreeNode = { children: new Map(), position: -1 };
  const tokens = new Set<TreeNode>();
  const headRows = new Set<TreeNode>();
  for (const [index, prompt] of promptIds.entries()) {
    // A reply's last token is predicted, but never passes through the model.
    const inputs = [...prompt, ...at(replyIds, index).slice(0, -1)];
    let parent = root;
    for (const [position, id] of inputs.entries()) {
      const node = parent.children.get(id) ?? { children: new Map(), position };
      parent.children.set(id, node);
      tokens.add(node);
      if (position >= prompt.length - 1) headRows.add(node);
      parent = node;
    }
  }
  const shape = lora && { ...lora, targets: [...PROJECTIONS] };
  const work = {
    positions: [...tokens].map(({ position }) => position),
    headRows: headRows.size,
    adapterSize: shape ? adapterLayout(architecture, shape).size : 0,
    allWeights: !lora,
    backward: false,
  };
  const reference = { ...work, adapterSize: 0 };
  return (
    usefulFlops(architecture, work) +
    (loss.beta > 0 ? usefulFlops(architecture, reference) : 0) +
    usefulFlops(architecture, { ...work, backward: true })
  );
}
