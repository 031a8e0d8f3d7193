/**
 * An episode's tools. A call that the policy got wrong is answered with the
 * mistake, so that it can learn from it. A tool that throws fails the episode.
 */

import { createRequire } from "node:module";
import type { ValidateFunction } from "ajv";
import { isMapping } from "../../data/values.ts";
import { CohortError, messageOf } from "../../errors.ts";
import type { EpisodeContext, Tool } from "../define.ts";

export interface ToolCall {
  name: string;
  input: unknown;
}

/** A tool as chat templates take it. */
export interface ToolSchema {
  type: "function";
  function: Omit<Tool, "call">;
}

/** Tools are made anew for each episode, and compiling is slow. */
const validators = new Map<string, ValidateFunction>();
const MAX_VALIDATORS = 1000;

export class Toolbox {
  readonly #tools = new Map<string, Tool>();

  constructor(tools: Tool[]) {
    for (const tool of tools) {
      if (!isTool(tool)) {
        throw new CohortError(
          "a tool must be { name, description, parameters, call }.",
        );
      }
      if (this.#tools.has(tool.name)) {
        throw new CohortError(`two tools are named "${tool.name}".`);
      }
      validatorOf(tool);
      this.#tools.set(tool.name, tool);
    }
  }

  get schemas(): ToolSchema[] {
    return [...this.#tools.values()].map(
      ({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      }),
    );
  }

  async call(
    { name, input }: ToolCall,
    context: EpisodeContext,
  ): Promise<string> {
    const tool = this.#tools.get(name);
    if (!tool) {
      const names = [...this.#tools.keys()].join(", ");
      return `Error: no tool has that name. The tools are: ${names}.`;
    }
    if (!isMapping(input)) return "Error: arguments must be an object.";
    const validate = validatorOf(tool);
    if (!validate(input)) {
      const fault = validate.errors?.[0];
      return `Error: arguments${fault?.instancePath} ${fault?.message}.`;
    }
    const result = await tool.call(input, context);
    return typeof result === "object"
      ? JSON.stringify(result)
      : String(result ?? "");
  }
}

function isTool(tool: Tool | undefined): boolean {
  return (
    typeof tool?.name === "string" &&
    typeof tool.description === "string" &&
    isMapping(tool.parameters) &&
    typeof tool.call === "function"
  );
}

function validatorOf({ name, parameters }: Tool): ValidateFunction {
  const key = JSON.stringify(parameters);
  let validate = validators.get(key);
  if (validate) return validate;
  // Loaded here, since most jobs have no tools.
  const { Ajv }: typeof import("ajv") = createRequire(import.meta.url)("ajv");
  try {
    const { $schema: _, ...schema } = parameters;
    validate = new Ajv({ strict: false, logger: false }).compile(schema);
  } catch (error) {
    throw new CohortError(
      `the parameters of the tool "${name}" are not a JSON Schema: ${messageOf(error)}`,
    );
  }
  if (validators.size >= MAX_VALIDATORS) validators.clear();
  validators.set(key, validate);
  return validate;
}
