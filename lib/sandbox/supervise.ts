/**
 * Sees one program through its cell, and stops it at its limits.
 *
 * The runner in the cell says "ready" on descriptor 3, and is then sent the program
 * with a random token for each test. It tries the tests alone, and says "vetted" if
 * they can run and can fail. It gives a token back only when that test has run to
 * its end, so neither output nor an exit status can pass for one. At "end" it waits
 * for a last measurement.
 */

import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { printable } from "../data/values.ts";
import { CohortError, messageOf } from "../errors.ts";
import { shortened } from "../text.ts";
import { type Cell, MEGABYTE } from "./cell.ts";
import type { ProgramResult, WholeProgram } from "./program.ts";

const MEASURE_MS = 20;
const START_MS = 60_000;
/** Without isolation, a process may leave its group and keep the pipes open. */
const DRAIN_MS = 2000;

export class BrokenTestsError extends CohortError {
  override name = "BrokenTestsError";
}

/** Rejects if the runner or the tests cannot run, which is no fault of the program. */
export async function supervise(
  cell: Cell,
  program: WholeProgram,
  signal: AbortSignal,
): Promise<ProgramResult> {
  const { child } = cell;
  const tests = program.tests.map((code) => ({ code, token: randomUUID() }));
  const unproven = new Set<string>(tests.map(({ token }) => token));
  let started = false;
  let vetted = false;
  let broken: string | undefined;
  let breach: ProgramResult["status"] | undefined;
  let meter: NodeJS.Timeout | undefined;
  let deadline = setTimeout(cell.kill, START_MS);

  function stop(status: ProgramResult["status"]): void {
    breach ??= status;
    cell.kill();
  }

  function measure(): void {
    try {
      const { processes = 0, bytes = 0 } = cell.usage() ?? {};
      if (processes > program.processes) stop("too many processes");
      if (bytes > program.memoryMegabytes * MEGABYTE) stop("out of memory");
    } catch (error) {
      // Once it has been measured, this only means that it is ending.
      if (started) return;
      broken = `its memory cannot be measured (${messageOf(error)})`;
      cell.kill();
    }
  }

  function begin(channel: Socket): void {
    measure();
    if (broken) return;
    started = true;
    meter = setInterval(measure, MEASURE_MS);
    const { source, echo } = program;
    channel.write(`${JSON.stringify({ source, echo, tests })}\n`);
  }

  function time(channel: Socket): void {
    vetted = true;
    clearTimeout(deadline);
    // If it is we who were held up, what the program has done is read first.
    const expire = (): void => {
      if (child.exitCode === null && !channel.writableEnded) {
        breach ??= "out of time";
      }
      cell.kill();
    };
    const ms = 1000 * program.timeoutSeconds;
    deadline = setTimeout(() => setImmediate(expire), ms);
  }

  function capture(stream: Readable | null, room: { bytes: number }): Buffer[] {
    const chunks: Buffer[] = [];
    stream?.on("data", (chunk: Buffer) => {
      if (room.bytes > 0) chunks.push(chunk.subarray(0, room.bytes));
      room.bytes -= chunk.length;
      if (room.bytes < 0) stop("too much output");
    });
    return chunks;
  }

  const room = { bytes: 1024 * program.outputKilobytes };
  const output = [capture(child.stdout, room), capture(child.stderr, room)];
  const channel = child.stdio?.[3] as Socket | undefined;
  if (channel) {
    capture(channel, { bytes: MEGABYTE + 64 * tests.length });
    createInterface({ input: channel })
      .on("error", () => {})
      .on("line", (line) => {
        if (line === "ready" && !started) begin(channel);
        else if (line === "vetted" && !vetted) time(channel);
        else if (line === "memory") breach ??= "out of memory";
        else if (line === "end" && !channel.writableEnded) {
          measure();
          if (tests.length > 0) channel.end();
          else channel.write("\n");
        } else unproven.delete(line);
      });
  }

  signal.addEventListener("abort", cell.kill);
  await ended(cell).catch((error) => {
    broken = messageOf(error);
  });
  signal.removeEventListener("abort", cell.kill);
  clearTimeout(deadline);
  clearInterval(meter);
  cell.release();

  signal.throwIfAborted();
  const [stdout = "", stderr = ""] = output.map((chunks) =>
    Buffer.concat(chunks).toString(),
  );
  if (!started) {
    throw new CohortError(broken ?? (stderr.trim() || "it did not start"));
  }
  if (!vetted && tests.length > 0) {
    const cause = breach ?? (stderr.trim().split("\n").at(-1) || "out of time");
    throw new BrokenTestsError(
      `the tests cannot be used: ${printable(shortened(cause, 400))}`,
    );
  }
  const passed = tests.length > 0 ? unproven.size === 0 : child.exitCode === 0;
  const status = breach ?? (passed ? "passed" : "failed");
  return { status, testsPassed: tests.length - unproven.size, stdout, stderr };
}

function ended({ child, kill }: Cell): Promise<void> {
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", () => resolve());
    child.on("exit", () => {
      kill();
      const abandon = (): void => {
        for (const stream of child.stdio) stream?.destroy();
      };
      setTimeout(() => setImmediate(abandon), DRAIN_MS).unref();
    });
  });
}
