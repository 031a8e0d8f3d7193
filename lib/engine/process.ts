/**
 * Calls from a parent to the engine's process. A process rather than a thread:
 * TensorFlow and malloc read their settings from the environment, and a native
 * crash or the kernel's out-of-memory killer then becomes an error to report.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  CohortError,
  CrashError,
  InputError,
  messageOf,
  OutageError,
} from "../errors.ts";
import { nodeArguments } from "../package.ts";
import type { Runtime } from "../setup/runtime.ts";
import type { EnginePlan, Precision, Quantize } from "./engine.ts";
import { engineEnvironment, type ProcessSetting } from "./environment.ts";

/** The parameter of the first call, `load`. */
export interface Launch {
  runtime: Runtime;
  folder: string;
  precision: Precision;
  quantize: Quantize;
  plan: EnginePlan;
}

interface Request {
  id: number;
  method: string;
  parameters: unknown[];
}

interface Failure {
  name: string;
  message: string;
  stack?: string;
}

type Response = { id: number; result?: unknown; failure?: Failure };

export interface EngineProcess {
  call(method: string, ...parameters: unknown[]): Promise<unknown>;
  close(): Promise<void>;
}

const OUT_OF_MEMORY =
  "Lower engine.microBatchTokens or engine.cacheTokens, set engine.recompute, or free some memory.";

export function spawnEngine(setting: ProcessSetting): EngineProcess {
  const child = spawn(process.execPath, nodeArguments("lib/engine/main"), {
    env: { ...process.env, ...engineEnvironment(setting) },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    serialization: "advanced",
    // Its own process group, so that Ctrl-C reaches only the parent.
    detached: true,
  });
  const pending = new Map<
    number,
    { resolve(result: unknown): void; reject(error: Error): void }
  >();
  let calls = 0;
  let ended: Error | undefined;
  // TensorFlow chatters here. It is shown if the process dies, or finds no GPU.
  let lastOutput = "";
  child.stderr?.on("data", (chunk) => {
    lastOutput = (lastOutput + chunk).slice(-2000);
  });

  function end(reason: Error): void {
    ended ??= reason;
    for (const call of pending.values()) call.reject(ended);
    pending.clear();
  }

  child.on("message", ({ id, result, failure }: Response) => {
    const call = pending.get(id);
    pending.delete(id);
    if (failure) call?.reject(revive(failure, lastOutput));
    else call?.resolve(result);
  });
  const closed = once(child, "close").then(
    ([code, signal]) =>
      end(
        new CrashError(
          signal === "SIGKILL"
            ? `The engine's process was killed, most likely for lack of memory. ${OUT_OF_MEMORY}`
            : `The engine's process ended with ${signal ?? `exit code ${code}`}. Its last output:\n${lastOutput}`,
        ),
      ),
    (error) =>
      end(
        new CohortError(
          `The engine's process did not start: ${messageOf(error)}`,
        ),
      ),
  );

  return {
    call: (method, ...parameters) =>
      new Promise((resolve, reject) => {
        if (ended) return reject(ended);
        pending.set(++calls, { resolve, reject });
        // A send fails only if the process is gone, which `closed` reports.
        child.send(
          { id: calls, method, parameters } satisfies Request,
          () => {},
        );
      }),
    close(): Promise<void> {
      end(new CohortError("The engine was closed."));
      child.kill("SIGKILL");
      return closed;
    },
  };
}

function revive({ name, message, stack }: Failure, output: string): Error {
  if (name === "NoDeviceError") {
    return new OutageError(`${message} TensorFlow said:\n${output.trim()}`);
  }
  if (name === "InputError") return new InputError(message);
  if (name === "OutageError") return new OutageError(message);
  if (name === "CohortError") return new CohortError(message);
  if (
    /out of memory|RESOURCE_EXHAUSTED|Dst tensor is not initialized|OOM when allocating/i.test(
      message,
    )
  ) {
    return new CohortError(`The engine ran out of memory. ${OUT_OF_MEMORY}`);
  }
  // CUDA fails every later call too, so the process is as good as dead.
  if (/CUDA_ERROR_|CUBLAS_STATUS_|CUDNN_STATUS_/.test(message)) {
    return new CrashError(`The GPU failed: ${message}`);
  }
  return Object.assign(new Error(message), { stack });
}

/** The engine's side. Signals are the parent's to act on: it may want to save first. */
export function serveCalls(
  answer: (method: string, parameters: unknown[]) => unknown,
): void {
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => {});
  // Not `exit`, which runs TensorFlow's destructors under its running threads.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  process.on("message", async ({ id, method, parameters }: Request) => {
    const response: Response = { id };
    try {
      response.result = await answer(method, parameters);
    } catch (error) {
      const { name, message, stack } =
        error instanceof Error ? error : new Error(String(error));
      response.failure = { name, message, stack };
    }
    process.send?.(response, () => {});
  });
}
