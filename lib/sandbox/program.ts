/** What the sandbox is asked to run, and what comes of it. All of it is JSON. */

import { z } from "zod";

export const LANGUAGES = ["python", "javascript"] as const;

/** Job options, which a reward or an environment may take as its own. */
export const limitOptions = {
  timeoutSeconds: z
    .number()
    .positive()
    .max(3600)
    .default(10)
    .describe("The deadline of one program."),
  memoryMegabytes: z
    .int()
    .min(64)
    .max(16_384)
    .default(512)
    .describe("For all of a program's processes and files together."),
  processes: z
    .int()
    .min(1)
    .max(256)
    .default(16)
    .describe("The most that a program may have at once."),
  outputKilobytes: z
    .int()
    .min(1)
    .max(16_384)
    .default(1024)
    .describe("The most that a program may print."),
};

export const programSchema = z.strictObject({
  language: z.enum(LANGUAGES),
  source: z.string(),
  /** Code that runs after `source` and sees its names. Each must end quietly. */
  tests: z.array(z.string()).default([]),
  stdin: z.string().default(""),
  /** Prints the value of a last expression, as a notebook does. */
  echo: z.boolean().default(false),
  ...limitOptions,
});

export type Program = z.input<typeof programSchema>;
export type WholeProgram = z.output<typeof programSchema>;

export const STATUSES = [
  "passed",
  "failed",
  "out of time",
  "out of memory",
  "too many processes",
  "too much output",
] as const;

export interface ProgramResult {
  /**
   * With tests, `passed` means that each was seen to run to its end. With none,
   * it means an exit status of 0.
   */
  status: (typeof STATUSES)[number];
  testsPassed: number;
  stdout: string;
  /** With the traceback of an error, or of a test that failed. */
  stderr: string;
}
