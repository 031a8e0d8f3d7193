/**
 * An episode's tools. A call that the policy got wrong is answered with the
 * mistake, so that it can learn from it. A tool that throws fails the episode.
 */

import { isMapping } from "../../data/values.ts";
import { CohortError, messageOf } from "../../errors.ts";
import { validatorOf } from "../../json-schema.ts";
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
      requireSchema(tool);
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
    const validate = validatorOf(tool.parameters);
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

function requireSchema({ name, parameters }: Tool): void {
  try {
    validatorOf(parameters);
  } catch (error) {
    throw new CohortError(
      `the parameters of the tool "${name}" are not a JSON Schema: ${messageOf(error)}`,
    );
  }
}
