/** A tool that runs the policy's Python in the sandbox. */

import type { Tool } from "../define.ts";

/** Of each stream. More would only fill the context. */
const SHOWN_CHARACTERS = 1000;

export function pythonTool(timeoutSeconds: number): Tool {
  return {
    name: "python",
    description:
      "Runs a Python program and gives what it printed. Nothing is kept between calls.",
    parameters: {
      type: "object",
      properties: { code: { type: "string", description: "The program." } },
      required: ["code"],
    },
    async call({ code }, { run }): Promise<string> {
      const { status, stdout, stderr } = await run({
        language: "python",
        source: String(code),
        echo: true,
        timeoutSeconds,
      });
      const ended = status === "passed" || status === "failed";
      const lines = [stdout, stderr].map(shortened);
      if (!ended) lines.push(`The program was stopped: ${status}.`);
      return lines.filter(Boolean).join("\n") || "Nothing was printed.";
    },
  };
}

/** Keeps both ends, since a result or an error comes last. */
function shortened(output: string): string {
  const text = output.trimEnd();
  const left = text.length - SHOWN_CHARACTERS;
  if (left <= 0) return text;
  const half = SHOWN_CHARACTERS / 2;
  return `${text.slice(0, half)}\n[${left} characters left out]\n${text.slice(-half)}`;
}
