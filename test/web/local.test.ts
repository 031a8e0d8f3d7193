import { expect, test } from "vitest";
import { workspace } from "../end-to-end/workspace.ts";
import {
  button,
  inState,
  link,
  PATIENCE,
  reading,
  startBrowser,
  texts,
} from "./browser.ts";
import { HELD_JOB, REWARD, ROWS } from "./held-job.ts";

const { write, start, cohort, lines } = workspace();
for (const [name, rows] of Object.entries(ROWS)) write(name, rows);
write("held.ts", REWARD);
write("held.json", JSON.stringify(HELD_JOB));
const open = await startBrowser();

async function trainWithPage(...flags) {
  const command = start("train", "held.json", "--ui", ...flags);
  await command.says(/The page is at \S+\n/);
  const [url] = /http\S+/.exec(command.output.stderr);
  return { command, url, page: await open(url) };
}

test("cohort train --ui shows, pauses and resumes its run, and stays until Ctrl-C", async () => {
  const { command, url, page } = await trainWithPage(
    "--out",
    "runs/first",
    "--json",
  );
  await reading(page, "Reward").toMatch(/^Step 2/);
  await link(page, "Chat").click();
  await page.getByLabel("Message", { exact: true }).fill("3 + 1");
  await button(page, "Send").click();
  await page.getByText("Policy, step 2").waitFor();

  await button(page, "Pause").click();
  await inState(page, "paused");
  write("go", "");
  await button(page, "Resume").click();
  await inState(page, "succeeded");
  expect(
    lines("runs/first/metrics.jsonl").map(({ step, epoch }) => [step, epoch]),
  ).toEqual([
    [1, 1],
    [2, 1],
    [3, 2],
    [4, 2],
  ]);

  const submitted = await fetch(new URL("v1/jobs", url), {
    method: "POST",
    body: "extends: quickstart",
  });
  expect(await submitted.json()).toMatchObject({ code: "read-only" });
  await command.says(/until Ctrl-C/);
  process.kill(command.pid, "SIGINT");
  const { code, stdout } = await command.ended;
  expect({ code, steps: JSON.parse(stdout).steps }).toEqual({
    code: 0,
    steps: 4,
  });
  await page.getByText("The server cannot be reached").first().waitFor();
});

test("it lists the runs beside its own, and a cancel ends it", async () => {
  const { command, url, page } = await trainWithPage(
    "--out",
    "runs/second",
    "--set",
    "steps=100000",
  );
  await link(page, "Jobs").click();
  await texts(page.locator("tbody a")).toEqual(["second", "first"]);
  await page.goto(url);
  await button(page, "Cancel…").click();
  await button(page, "Cancel the job").click();
  const { code, stderr } = await command.ended;
  expect(code).toBe(1);
  expect(stderr).toContain("error: Cancelled from the page.");
});

test("cohort ui opens a run folder, and refuses a busy port", async () => {
  const { output, pid, ended } = start("ui", "runs/first", "--json");
  await expect.poll(() => output.stdout, PATIENCE).toContain("}");
  const { url } = JSON.parse(output.stdout);
  await reading(await open(url), "Reward").toMatch(/^Step 4/);
  const second = await cohort("ui", "--port", new URL(url).port);
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Change --port"),
  });
  process.kill(pid, "SIGTERM");
  expect((await ended).code).toBe(0);
});
