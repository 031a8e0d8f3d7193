import { expect, test } from "vitest";
import { workspace } from "../end-to-end/workspace.ts";

const { cohort, json, write } = workspace({ KEPT: "the shell's" });
write("replies.jsonl", '{"reply": "1", "gold": "1"}');
write(
  "variables.mjs",
  "export default () => ({ score: 1, reason: [process.env.KEY, process.env.KEPT].join() });",
);

test.each([
  ["UTF-8", Buffer.from("KEY=a\nKEPT=b\n")],
  ["Notepad's UTF-8", Buffer.from('\uFEFFKEY="a"\r\nKEPT=b\r\n')],
  ["PowerShell's UTF-16", Buffer.from("\uFEFFKEY=a\r\nKEPT=b\r\n", "utf16le")],
])("a .env in %s gives the variables that are not set", async (_, bytes) => {
  write(".env", bytes);
  const line = await json("grade", "replies.jsonl", "--reward=./variables.mjs");
  expect(JSON.stringify(line)).toContain(`"a,the shell's"`);
});

test("a .env does not say where a cluster's token goes", async () => {
  write(".env", "COHORT_URL=elsewhere");
  const { stderr } = await cohort("jobs", "--delete");
  expect(stderr).toBe("error: --delete needs a job's id.\n");
});
