import { expect, test } from "vitest";
import { SAVED_AS } from "../job/scratch.ts";
import { graderFor } from "./setup.ts";

const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

/** Each counts a reply's lines and the 2 of a text, and fails on its third line. */
const MODULE = `const text = \`é\n\`;
export default ({ reply }) => reply ? reply.split("\\n").length + text.length : reply.a.b;\n`;
const PYTHON = `text = """é\n"""
def reward(completions): return [len(c.split("\\n")) + len(text) + 0 / len(c) for c in completions]\n`;

test.each([
  ["My Rewards/line count.ts", MODULE],
  ["Données (2)/100% #1.mjs", MODULE],
  [
    "My Rewards/line count.cjs",
    MODULE.replace("export default", "module.exports ="),
  ],
  ["My Rewards/line count.py", PYTHON],
  ["Données (2)/LINES.PY", PYTHON],
])(
  "%s loads with a BOM and CRLF, and an error names its line",
  async (path, source) => {
    const [, file] = path.split("/");
    const { grade } = graderFor(`./${path}`, { [path]: onWindows(source) });
    // Newer versions of Node's readline end a line at U+2028 too.
    expect(await grade("a\u2028b\nc")).toMatchObject([{ reward: 4 }]);
    expect(await grade("")).toMatchObject([
      { error: expect.stringContaining(`(${file}, line 3)`) },
    ]);
  },
);

test.each([
  ["r.ts", MODULE],
  ["r.py", PYTHON],
])("%s in UTF-16 is refused for that reason", async (name, source) => {
  const saved = SAVED_AS["UTF-16 LE, as PowerShell does"](source);
  const { grader, rewards } = graderFor(name, { [name]: saved });
  await expect(grader.check(rewards)).rejects.toThrow("it is saved as UTF-16");
});

test.each([
  ["r.ts", MODULE, "line 1 is not UTF-8"],
  ["r.py", PYTHON, /utf-8.*\(r\.py, line \d\)/i],
])(
  "%s in a Windows code page is refused, and not misread",
  async (name, source, message) => {
    const files = { [name]: Buffer.from(source, "latin1") };
    const { grader, rewards } = graderFor(name, files);
    await expect(grader.check(rewards)).rejects.toThrow(message);
  },
);

test("a package.json that the TypeScript loader cannot read is named, with the cause", async () => {
  const files = { "r.ts": MODULE, "package.json": onWindows("{}") };
  const { grader, rewards } = graderFor("r.ts", files);
  await expect(grader.check(rewards)).rejects.toThrow(
    /package\.json must be .* no byte order mark/,
  );
});
