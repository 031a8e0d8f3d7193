/**
 * Jinja within bounds. A template is a program that comes with a model or a job,
 * and it runs in services that others share.
 */

import { createContext, Script } from "node:vm";
import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { range } from "../arrays.ts";
import { messageOf } from "../errors.ts";

const SECONDS = 2;
/** As in the sandbox that transformers renders in. */
const MOST_ITEMS = 100_000;
const MOST_CHARACTERS = 2 ** 25;

const STRFTIME = new Template("{{ strftime_now(format) }}");

const GLOBALS = {
  ...{ true: true, false: false, none: null },
  ...{ True: true, False: false, None: null },
  raise_exception(message: string): never {
    throw new Error(message);
  },
  strftime_now: (format: string): string => STRFTIME.render({ format }),
  range(first: number, second?: number, step = 1): number[] {
    const [start, stop] = second === undefined ? [0, first] : [first, second];
    const length = Math.max(0, Math.ceil((stop - start) / step));
    if (length > MOST_ITEMS) throw tooLarge(MOST_ITEMS, "items");
    return range(length).map((index) => start + index * step);
  },
};

/** What we use of the library, whose own types do not resolve as ES modules. */
const Plain: new (
  globals: unknown,
) => {
  run(program: unknown): { value: unknown };
  evaluate(node: unknown, scope: unknown): { value: unknown };
} = Interpreter;

class BoundedInterpreter extends Plain {
  override evaluate(node: unknown, scope: unknown): { value: unknown } {
    const result = super.evaluate(node, scope);
    const { value } = result;
    if (typeof value === "string" && value.length > MOST_CHARACTERS) {
      throw tooLarge(MOST_CHARACTERS, "characters");
    }
    if (Array.isArray(value) && value.length > MOST_ITEMS) {
      throw tooLarge(MOST_ITEMS, "items");
    }
    return result;
  }
}

export function compileJinja(
  source: string,
): (variables: Record<string, unknown>) => string {
  const { parsed } = new Template(source);
  return (variables) =>
    inTime(() => {
      const environment = new Environment();
      for (const entry of Object.entries({ ...variables, ...GLOBALS })) {
        environment.set(...entry);
      }
      return String(new BoundedInterpreter(environment).run(parsed).value);
    });
}

const CALL = new Script("work()");
let context: object | undefined;

/** The clock runs on while a process is suspended, so only its own time counts. */
function inTime(work: () => string): string {
  context ??= createContext();
  for (let seconds = 0; seconds < SECONDS / 2; ) {
    const before = process.cpuUsage();
    try {
      const options = { timeout: 1000 * SECONDS };
      return CALL.runInContext(Object.assign(context, { work }), options);
    } catch (error) {
      if (!/Script execution timed out/.test(messageOf(error))) throw error;
      const { user, system } = process.cpuUsage(before);
      seconds += (user + system) / 1e6;
    }
  }
  throw new Error(`it ran for over ${SECONDS} s`);
}

function tooLarge(limit: number, unit: string): Error {
  return new Error(`it made a value of over ${limit} ${unit}`);
}
