/** Has vLLM's own code judge what Cohort would send it. No vLLM server runs. */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { runProcess } from "../../../bench/process.ts";
import { withScratchFolder } from "../../../bench/scratch.ts";
import { FLOAT32_TOLERANCE } from "../compare.ts";
import { FAMILIES } from "../reference.ts";
import { adapterCases } from "./adapters.ts";
import { ensureVllm, FOLDER, VLLM_VERSION } from "./environment.ts";
import { requestCases } from "./requests.ts";

export interface Case {
  name: string;
  /** The function of check.py that judges it. */
  judge: string;
  given: object;
  /** Of a spoiled case: what the refusal must say. */
  refusal?: RegExp;
}

/** Prints a line for each case. `python` is the oracle's, which has PyTorch. */
export async function checkWithVllm(python: string): Promise<boolean> {
  const program = await ensureVllm(python);
  return withScratchFolder(async (scratch) => {
    const cases = await requestCases();
    for (const family of FAMILIES)
      cases.push(...(await adapterCases(family, scratch)));
    const [input, output] = [
      join(scratch, "cases.json"),
      join(scratch, "verdicts.json"),
    ];
    await writeFile(
      input,
      JSON.stringify({ tolerance: FLOAT32_TOLERANCE, cases }),
    );
    await runProcess(program, [join(FOLDER, "check.py"), input, output]);
    const verdicts: { accepted: boolean; detail: string }[] = JSON.parse(
      await readFile(output, "utf8"),
    );

    console.log(`vLLM ${VLLM_VERSION}:`);
    const results = cases.map(({ name, refusal }, index) => {
      const { accepted, detail } = verdicts[index];
      const passed = refusal ? !accepted && refusal.test(detail) : accepted;
      const verdict = `${accepted ? "accepted" : "refused"}${detail && ` (${detail})`}`;
      console.log(
        `  ${passed ? "ok" : "FAILED"}  ${refusal ? "spoiled: " : ""}${name}: ${verdict}`,
      );
      return passed;
    });
    return results.every(Boolean);
  });
}
