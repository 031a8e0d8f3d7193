import { readdirSync, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import yauzl from "yauzl";
import { clusterFolder } from "../cluster/services.ts";
import {
  button,
  inState,
  link,
  reading,
  startBrowser,
  texts,
} from "./browser.ts";
import { HELD_JOB, REWARD, ROWS } from "./held-job.ts";

const token = "a;token=with%marks-0123456789";
const { serve, write, path, lines } = clusterFolder({ COHORT_REDIS_URL: "" });
const open = await startBrowser();

async function unzipped(file) {
  const zip = await yauzl.openPromise(file);
  const files = {};
  for await (const entry of zip.eachEntry()) {
    files[entry.fileName] = await buffer(
      await zip.openReadStreamPromise(entry),
    );
  }
  return files;
}

test("a user submits a job, watches it train, opens a group and downloads the adapter", async () => {
  write("plugins/held.ts", REWARD);
  write("tokens.json", JSON.stringify([{ team: "red", role: "write", token }]));
  const { url } = await serve("all", "--tokens-file", "tokens.json");
  const page = await open(url, { token });

  await link(page, "New job").click();
  const job = { ...HELD_JOB, name: "letters", data: { shuffle: false } };
  await page.getByLabel("The job, in YAML").fill(stringify(job));
  for (const [name, use] of [
    ["train.jsonl", "Train"],
    ["eval.jsonl", "Evaluate"],
  ]) {
    const file = {
      name,
      mimeType: "text/plain",
      buffer: Buffer.from(ROWS[name]),
    };
    await page.getByLabel("Upload").setInputFiles(file);
    await button(page, `${use} on ${name}`).click();
  }
  await page.getByText("The job is valid").waitFor();
  await button(page, "Submit").click();

  await inState(page, "running");
  await reading(page, "Reward").toMatch(/^Step 2: training [\d.]+, held out/);
  const id = page.url().split("/").at(-1);
  const run = `store/jobs/${id}/run`;

  await link(page, "Chat").click();
  await page.getByLabel("Message", { exact: true }).fill("3 + 1");
  await page.keyboard.press("Enter");
  await page.getByText("Policy, step 2").waitFor();

  await link(page, "Cluster").click();
  await texts(page.locator(".figures dd")).toEqual([
    "1 ",
    "1 1 of them training",
    "1 ",
    "1 ",
  ]);
  // The third step's four rollouts are waiting, held or answered.
  const depths = await page.locator("td.numeric").allTextContents();
  expect(depths.map(Number).reduce((a, b) => a + b)).toBe(4);
  await link(page, id.slice(0, 12)).first().click();
  await reading(page, "Reward").toMatch(/^Step 2/);

  write("plugins/go", "");
  await reading(page, "Reward").toMatch(/^Step 4/);
  await inState(page, "succeeded");

  await link(page, "Replies").click();
  await page.getByLabel("Step", { exact: true }).fill("1");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: /^2 \+ 1/ }).click();
  const group = lines(`${run}/samples.jsonl`)
    .filter(
      (one) =>
        one.split === "train" && one.step === 1 && one.prompt === "2 + 1",
    )
    .sort((a, b) => b.reward - a.reward);
  expect(group).toHaveLength(8);
  await texts(page.locator(".reply dl div:last-child")).toEqual(
    group.map(({ parts }) => `held/letters${parts["held/letters"]}`),
  );
  const advantages = await page
    .locator(".reply header b[class]")
    .allTextContents();
  expect(advantages.map((text) => Number(text.replace("−", "-")))).toEqual(
    group.map(({ advantage }) => expect.closeTo(advantage, 1.9)),
  );

  await link(page, "Before and after").click();
  await texts(page.locator(".sides h2")).toEqual([
    "Before Step 0",
    "After Step 4",
  ]);
  await link(page, "all 4").waitFor();

  const saving = page.waitForEvent("download");
  await link(page, "Download adapter").click();
  const download = await saving;
  expect(download.suggestedFilename()).toBe(`${id}-final.zip`);
  const files = await unzipped(await download.path());
  const names = readdirSync(path(run, "final"));
  expect(names).toContain("adapter_model.safetensors");
  expect(Object.keys(files).sort()).toEqual(names.sort());
  for (const name of names) {
    expect(
      files[name].equals(readFileSync(path(run, "final", name))),
      name,
    ).toBe(true);
  }

  await link(page, "Options").click();
  await link(page, "New job like this").click();
  await page.getByText("The job is valid").waitFor();
  expect(await page.getByLabel("The job, in YAML").inputValue()).toContain(
    "name: letters",
  );
});
