/** A LoRA adapter as llama.cpp's `--lora` reads it, in float32. */

import type { Adapter } from "../../model/adapter.ts";
import type { Architecture } from "../../model/architecture.ts";
import { fromFloat32 } from "../../model/floats.ts";
import { updatesOf } from "../merge.ts";
import { type GgufTensor, writeGguf } from "./file.ts";
import { ggufName, inRopeOrder, requireGgufShape } from "./layout.ts";

export async function writeGgufAdapter(
  file: string,
  adapter: Adapter,
  architecture: Architecture,
): Promise<void> {
  requireGgufShape(architecture);
  const tensors = [...updatesOf(adapter, architecture)].flatMap(
    ([name, { a, b, rank }]): GgufTensor[] => [
      {
        name: `${ggufName(name)}.lora_a`,
        dtype: "F32",
        shape: [rank, a.length / rank],
        read: () => [fromFloat32(a).bytes],
      },
      {
        name: `${ggufName(name)}.lora_b`,
        dtype: "F32",
        shape: [b.length / rank, rank],
        read: () => [
          inRopeOrder(architecture, name, fromFloat32(b).bytes, 4 * rank),
        ],
      },
    ],
  );
  const metadata = {
    "general.architecture": architecture.family,
    "general.type": "adapter",
    "adapter.type": "lora",
    // llama.cpp knows no rsLoRA, whose √rank is already in our alpha.
    "adapter.lora.alpha": { f32: adapter.alpha },
  };
  await writeGguf(file, metadata, tensors);
}
