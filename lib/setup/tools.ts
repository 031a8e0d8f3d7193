/** The outside programs that set-up runs: a C++ compiler, npm and pip. */

import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { at } from "../arrays.ts";
import { OutageError } from "../errors.ts";

export type Tool = "compiler" | "npm" | "pip";

/** A program and its arguments. No shell sees them. */
export type Command = string[];

const SHOWN_CHARACTERS = 4000;

const ADVICE: Record<Tool, string> = {
  compiler:
    'Set-up needs a C++17 compiler and found none. Install one ("apt install g++" or "dnf install gcc-c++"), or set CXX to it.',
  npm: "Set-up needs npm, which is not on the PATH. Install it: it comes with Node.js.",
  pip: 'Set-up needs pip to find TensorFlow, and found none. Install it ("apt install python3-pip" or "dnf install python3-pip"). Any Python 3 will do.',
};

export function findTool(tool: Tool): Command {
  const found = candidates(tool).find(
    (command) =>
      spawnSync(at(command, 0), [...command.slice(1), "--version"], {
        stdio: "ignore",
      }).status === 0,
  );
  if (found) return found;
  throw new OutageError(
    tool === "compiler" && process.env.CXX
      ? `CXX is "${process.env.CXX}", which does not run. Set it to a C++17 compiler, or unset it to use g++.`
      : ADVICE[tool],
  );
}

/** Gives the standard output. A failure shows `advice` and what the tool said. */
export function run(command: Command, advice: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { maxBuffer: 2 ** 28 };
    execFile(at(command, 0), command.slice(1), options, (error, out, err) => {
      if (!error) return resolve(out);
      const said = err.trim() || out.trim() || String(error.signal ?? error);
      reject(new OutageError(`${advice}\n${said.slice(0, SHOWN_CHARACTERS)}`));
    });
  });
}

function candidates(tool: Tool): Command[] {
  switch (tool) {
    case "compiler": {
      // CXX is a path, perhaps with spaces, or a command such as "ccache g++".
      const chosen = process.env.CXX?.trim();
      if (!chosen) return [["g++"], ["c++"], ["clang++"]];
      return [existsSync(chosen) ? [chosen] : chosen.split(/\s+/)];
    }
    case "npm":
      return [["npm"]];
    case "pip":
      return [["python3", "-m", "pip"], ["pip3"], ["pip"]];
  }
}
