/**
 * Runs programs that a model wrote, one for each core at a time. Where it cannot
 * isolate them it refuses, unless the operator has chosen `none`.
 */

import { allowedCores } from "../cgroups.ts";
import { show } from "../data/values.ts";
import { CohortError, InputError, messageOf } from "../errors.ts";
import { checkJson } from "../model/json-file.ts";
import { withAnyOf } from "../signals.ts";
import { Slots } from "../slots.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { Cell } from "./cell.ts";
import { INTERPRETERS } from "./interpreters.ts";
import {
  type Program,
  type ProgramResult,
  programSchema,
  type WholeProgram,
} from "./program.ts";
import { BrokenTestsError, supervise } from "./supervise.ts";
import { unconfined } from "./unconfined.ts";

type Language = WholeProgram["language"];
type Open = (program: WholeProgram) => Cell;

export class Sandbox {
  readonly #kind: string;
  readonly #slots = new Slots(allowedCores());
  readonly #languages = new Map<Language, Promise<Open>>();
  readonly #running = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();

  constructor(kind: string = process.env.COHORT_SANDBOX || "bubblewrap") {
    this.#kind = kind;
  }

  /** Rejects with an `InputError` if the language cannot be run here. */
  async check(language: Language): Promise<void> {
    await this.#opener(language);
  }

  async run(given: Program, signal?: AbortSignal): Promise<ProgramResult> {
    const program = checkJson("The program", given, programSchema);
    const open = await this.#opener(program.language);
    return this.#slots.use(() =>
      this.#supervised(open, program, signal).catch((error) => {
        const stopped = signal?.aborted || this.#closing.signal.aborted;
        if (stopped || error instanceof BrokenTestsError) throw error;
        throw new CohortError(`The sandbox failed: ${messageOf(error)}`);
      }),
    );
  }

  async close(): Promise<void> {
    this.#closing.abort(new CohortError("The grader was closed."));
    await Promise.allSettled(this.#running);
  }

  async #supervised(
    open: Open,
    program: WholeProgram,
    signal?: AbortSignal,
  ): Promise<ProgramResult> {
    const result = withAnyOf([signal, this.#closing.signal], (either) =>
      supervise(open(program), program, either),
    );
    this.#running.add(result);
    return result.finally(() => this.#running.delete(result));
  }

  #opener(language: Language): Promise<Open> {
    const found = this.#languages.get(language) ?? this.#find(language);
    this.#languages.set(language, found);
    found.catch(() => this.#languages.delete(language));
    return found;
  }

  /** The first interpreter that runs an empty program in a cell. */
  async #find(language: Language): Promise<Open> {
    if (this.#kind !== "bubblewrap" && this.#kind !== "none") {
      throw new InputError(
        `COHORT_SANDBOX must be bubblewrap or none, not ${show(this.#kind)}.`,
      );
    }
    const openCell =
      this.#kind === "none"
        ? unconfined
        : await bubblewrap().catch((error) => {
            throw refusal(`${messageOf(error)}.`);
          });
    const { variable, usual, inspect } = INTERPRETERS[language];
    const chosen = process.env[variable];
    const empty = programSchema.parse({ language, source: "" });
    const faults: string[] = [];
    for (const name of chosen ? [chosen] : new Set(usual)) {
      try {
        const interpreter = await inspect(name);
        const open: Open = (program) => openCell(interpreter, program);
        const { status, stderr } = await this.#supervised(open, empty);
        if (status === "passed") return open;
        faults.push(`${name}: ${stderr.trim() || status}`);
      } catch (error) {
        this.#closing.signal.throwIfAborted();
        faults.push(`${name}: ${messageOf(error)}`);
      }
    }
    throw refusal(
      `no ${language} interpreter runs in it.\n  ${faults.join("\n  ")}\nIt needs user namespaces, and an interpreter that ${process.getuid?.() === 0 ? "the user nobody" : "this user"} may read, which ${variable} can name.`,
    );
  }
}

function refusal(cause: string): InputError {
  return new InputError(
    `Code that a model wrote runs only in the sandbox, which cannot be used here: ${cause}\nTo run such code with no isolation, on a machine that you can afford to lose, set COHORT_SANDBOX=none.`,
  );
}
