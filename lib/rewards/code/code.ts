/** The `code` reward: 1 if a finished reply's program passes the row's tests. */

import type { SettingsOf } from "../../job/sections/rewards.ts";
import type { Program, ProgramResult } from "../../sandbox/program.ts";
import { CUT_OFF } from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";
import { sourceOf } from "./source.ts";
import { testsOf } from "./tests.ts";

export async function code(
  input: RewardInput,
  settings: SettingsOf<"code">,
  run: (program: Program) => Promise<ProgramResult>,
): Promise<Verdict> {
  const { type, name, weight, testsColumn, partial, ...limits } = settings;
  const tests = testsOf(input, testsColumn);
  if (!input.finished) return CUT_OFF;
  const source = sourceOf(input, settings.language);
  if (source.trim() === "") return { score: 0, reason: "no code" };

  if ("code" in tests) {
    const program = { ...limits, source, tests: tests.code };
    const { status, testsPassed } = await run(program);
    if (status === "passed") return { score: 1 };
    const earns = partial && status === "failed";
    const score = earns ? testsPassed / tests.code.length : 0;
    return { score, reason: status };
  }

  let passed = 0;
  let reason: string | undefined;
  for (const { input: stdin, output } of tests.cases) {
    const { status, stdout } = await run({ ...limits, source, stdin });
    if (status !== "passed") reason ??= status;
    else if (plain(stdout) !== plain(output)) reason ??= "wrong output";
    else passed++;
    if (reason && !partial) return { score: 0, reason };
  }
  return { score: passed / tests.cases.length, reason };
}

/** Space at the end of a line, or of the whole, does not count. */
function plain(output: string): string {
  const lines = output.trimEnd().split("\n");
  return lines.map((line) => line.trimEnd()).join("\n");
}
