/**
 * Jinja within bounds. A template is a program that comes with a model or a job,
 * and it runs in services that others share.
 */

import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { range, sum } from "../arrays.ts";

const MAX_SECONDS = 2;
/** As in the sandbox that transformers renders in. */
const MAX_ITEMS = 100_000;
const MAX_CHARACTERS = 2 ** 25;
/** Characters and items. A usual template ends before the first look at the clock. */
const CHECK_EVERY = 50_000;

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
    if (length > MAX_ITEMS) throw tooLarge(MAX_ITEMS, "items");
    return range(length).map((index) => start + index * step);
  },
};

/** What we use of the library, whose own types do not resolve as ES modules. */
interface Value {
  type: string;
  value: unknown;
}
const Plain: new (
  globals: unknown,
) => {
  run(program: unknown): Value;
  evaluate(node: unknown, scope: unknown): Value;
} = Interpreter;

/** No one operation takes long on values of bounded size, so it checks between them. */
class BoundedInterpreter extends Plain {
  readonly #sizes = new WeakMap<Value, number>();
  #unchecked = 0;
  #start: NodeJS.CpuUsage | undefined;

  override evaluate(node: unknown, scope: unknown): Value {
    const result = super.evaluate(node, scope);
    const size = this.#sizeOf(result);
    if (size > MAX_CHARACTERS) throw tooLarge(MAX_CHARACTERS, "characters");
    this.#unchecked += size;
    if (this.#unchecked > CHECK_EVERY) this.#checkTime();
    return result;
  }

  /** By the processor's time, which stands still while a process is suspended. */
  #checkTime(): void {
    this.#unchecked = 0;
    this.#start ??= process.cpuUsage();
    const { user, system } = process.cpuUsage(this.#start);
    if (user + system > 1e6 * MAX_SECONDS) {
      throw new Error(`it ran for over ${MAX_SECONDS} s`);
    }
  }

  /** As it would print: a part that is held twice counts twice. */
  #sizeOf(whole: Value): number {
    const { value } = whole;
    if (typeof value === "string") return 1 + value.length;
    if (!(Array.isArray(value) || value instanceof Map)) return 1;
    const known = this.#sizes.get(whole);
    if (known !== undefined) return known;
    const parts: Value[] = [...value.values()];
    if (parts.length > MAX_ITEMS) throw tooLarge(MAX_ITEMS, "items");
    // Only a namespace can change, so what holds none keeps its size.
    if (parts.some(isNamespace)) throw new Error("it nests a namespace");
    const size = 1 + sum(parts.map((part) => this.#sizeOf(part)));
    if (!isNamespace(whole)) this.#sizes.set(whole, size);
    return size;
  }
}

export function compileJinja(
  source: string,
): (variables: Record<string, unknown>) => string {
  const parsed = parse(source);
  return (variables) => {
    const environment = new Environment();
    for (const entry of Object.entries({ ...variables, ...GLOBALS })) {
      environment.set(...entry);
    }
    return String(new BoundedInterpreter(environment).run(parsed).value);
  };
}

function parse(source: string): unknown {
  try {
    return new Template(source).parsed;
  } catch (error) {
    // The parser reads past its last token.
    if (!(error instanceof TypeError)) throw error;
    throw new Error(
      "it ends within a tag or a block. Is an endif or endfor missing?",
    );
  }
}

function isNamespace({ type }: Value): boolean {
  return type === "NamespaceValue";
}

function tooLarge(limit: number, unit: string): Error {
  return new Error(`it made a value of over ${limit} ${unit}`);
}
