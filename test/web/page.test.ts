/** The page against a real API, with runs whose logs the tests write. */

import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { jsonLines, metricsOf, sampleOf } from "../api/records.ts";
import { QUICK, startApi, TOKENS } from "../api/server.ts";
import {
  button,
  chart,
  inState,
  link,
  PATIENCE,
  reading,
  signIn,
  startBrowser,
  texts,
} from "./browser.ts";

const HOSTILE = `<img src=caught onerror="document.title='caught'"><script>alert(1)</script>[a](javascript:alert(1)) &amp; ${"W".repeat(90)}`;

const api = await startApi();
afterAll(api.close);
const open = await startBrowser();
const token = TOKENS.red;
const at = (job, view = "") => `${api.url}/#/jobs/${job.id}/${view}`;

/** Its replies are always cut off, and step 777 has a spike. */
const long = await api.submit({ ...QUICK, name: "long", steps: 5000 });
long.take();
long.write(
  "metrics.jsonl",
  jsonLines(
    range(2000).map((i) => ({
      ...metricsOf(i + 1),
      replies: 64,
      groups: 8,
      reward: i / 2000,
      cutOffShare: 1,
      gradNorm: i + 1 === 777 ? 500 : 1,
    })),
  ),
);

/** Every text of it that a model, a reward or a user could have written is markup. */
const hostile = await api.submit({
  ...QUICK,
  name: HOSTILE.slice(0, 60),
  seed: 7,
});
const said = (step, more) => ({
  ...sampleOf(step, HOSTILE),
  prompt: HOSTILE,
  gold: HOSTILE,
  place: HOSTILE,
  answer: HOSTILE,
  parts: { [HOSTILE]: 1 },
  reasons: { [HOSTILE]: HOSTILE },
  ...more,
});
const evaluated = (step, rights) =>
  rights.map((correct, row) =>
    said(step, {
      split: "eval",
      group: `eval-${step}-${row}`,
      reply: `${step}:${row}`,
      correct,
      advantage: null,
    }),
  );
const transcript = [
  { role: "assistant", content: "5" },
  { role: "tool", name: "hint", content: HOSTILE },
];
hostile.take();
hostile.say({ type: "notice", message: HOSTILE });
hostile.write(
  "samples.jsonl",
  jsonLines([
    ...evaluated(0, [true, false, true]),
    said(1, { reward: 2, error: HOSTILE }),
    said(1, { reply: "a\u202eb\u0000", reward: 1 }),
    said(1, { transcript, reward: 0 }),
    said(1, { group: "next", prompt: "The next prompt" }),
    ...evaluated(1, [false, true, true]),
  ]),
);
hostile.write(
  "metrics.jsonl",
  jsonLines([{ ...metricsOf(1), rewardParts: { [HOSTILE]: 1, b: 1 } }]),
);
hostile.write(
  "evals.jsonl",
  jsonLines([0, 1].map((step) => ({ ...metricsOf(step), prompts: 3 }))),
);
hostile.write("final/adapter_config.json", '{"r":16}');
hostile.set({ state: "failed", learner: null, error: HOSTILE });

test("the page needs no token, and may load nothing from elsewhere", async () => {
  const { status, headers } = await api.get("/", { token: null });
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'/);
  expect(headers["content-security-policy"]).not.toMatch(
    /unsafe|\*|data:|http/,
  );
});

test("a token is asked for, shows only its team's jobs, and a reader's changes nothing", async () => {
  const page = await open(at(long));
  await page.getByLabel("The token").fill("not-a-token-0123456789");
  await button(page, "Sign in").click();
  await texts(page.getByRole("alert")).toEqual([
    "The token is not one that the operator has given out.",
  ]);

  await signIn(page, TOKENS.blue);
  await texts(page.getByRole("alert")).toEqual([
    expect.stringContaining("no job with this id"),
  ]);
  await button(page, "Sign out").click();
  await signIn(page, TOKENS.redReader);
  await page.reload();
  await inState(page, "running");
  expect(await button(page, "Pause").count()).toBe(0);

  await page.goto(at(hostile, "files"));
  const saving = page.waitForEvent("download");
  await link(page, "adapter_config.json").click();
  expect(readFileSync(await (await saving).path(), "utf8")).toBe('{"r":16}');
});

test("a job's faults are shown on their lines, and nothing is submitted", async () => {
  const page = await open(`${api.url}/#/new`, { token });
  const before = api.store.ids();
  const editor = page.getByLabel("The job, in YAML");
  const marked = page.locator(".faulty");
  await editor.fill("extends: quickstart\nbatch:\n  replies: 1\n");
  await texts(marked).toEqual([
    "  replies: 1batch.replies must be at least 2, not 1.",
  ]);
  await button(page, "Submit").click();
  await button(page, "Line 3").click();
  await page.keyboard.insertText("\treplies: 2");
  await texts(marked).toEqual([expect.stringContaining("does not allow tabs")]);
  expect(api.store.ids()).toEqual(before);

  await editor.fill("extends: quickstart # mine\n");
  await page.getByText("The job is valid").waitFor();
  expect(await marked.count()).toBe(0);
  await button(page, "gsm8k").click();
  await expect
    .poll(() => editor.inputValue(), PATIENCE)
    .toBe("extends: gsm8k # mine\n");

  await button(page, "Sign out").click();
  await signIn(page, TOKENS.blue);
  expect(await editor.inputValue()).not.toContain("mine");
});

test("a reply is text, and a transcript has its turns", async () => {
  const page = await open(at(hostile, "replies"), { token });
  await texts(page.locator(".said .verbatim")).toEqual([
    HOSTILE,
    "aU+202EbU+0000",
    "5",
    HOSTILE,
  ]);
  await texts(page.locator(".turn .small")).toEqual([
    "assistant",
    "tool: hint",
  ]);
  await texts(page.locator(".prompt .verbatim")).toEqual([HOSTILE, HOSTILE]);
});

test("before and after pairs each prompt with itself", async () => {
  const page = await open(at(hostile, "evaluations"), { token });
  await texts(page.locator(".chips a")).toEqual([
    "all 3",
    "better 1",
    "worse 1",
    "same 1",
  ]);
  await texts(page.locator(".said")).toEqual(["0:1", "1:1"]);
  await link(page, "worse 1").click();
  await texts(page.locator(".said")).toEqual(["0:0", "1:0"]);
});

test("no view makes markup of text, or overflows a phone, in the dark", async () => {
  const phone = { viewport: { width: 360, height: 700 }, hasTouch: true };
  const page = await open(api.url, { token, ...phone, colorScheme: "dark" });
  const views = {
    [`${api.url}/#/`]: "tbody",
    [`${api.url}/#/new`]: "details",
    [`${api.url}/#/cluster`]: ".figures",
    [`${api.url}/#/compare?jobs=${long.id},${hostile.id}`]: "canvas",
    [at(hostile, "replies")]: ".reply",
    [at(hostile)]: "canvas",
    [at(hostile, "evaluations")]: ".reply",
    [at(hostile, "chat")]: ".chat",
    [at(hostile, "files")]: ".files",
    [at(hostile, "options")]: "pre",
    [at(hostile, "events")]: "td.lines",
  };
  for (const [url, ready] of Object.entries(views)) {
    await page.goto(url);
    await page.locator(ready).first().waitFor();
    const width = await page.evaluate(
      () => document.documentElement.scrollWidth,
    );
    expect(width, url).toBe(360);
    expect(await page.locator("main :is(img, script)").count(), url).toBe(0);
  }
  const red = () =>
    page.evaluate(() =>
      Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)),
    );
  expect(await red()).toBeLessThan(50);
  await button(page, "Switch between light and dark").click();
  await expect.poll(red, PATIENCE).toBeGreaterThan(200);
});

test("a job's page has its diagnosis, and a drag zooms in on a spike", async () => {
  const page = await open(at(long), { token });
  const diagnosis = page.getByRole("region", { name: "Diagnosis" });
  await diagnosis.locator("code", { hasText: "sampling.maxTokens" }).waitFor();

  const plot = chart(page, "Gradient norm").locator(".u-over");
  await plot.scrollIntoViewIfNeeded();
  const { x, y, width } = await plot.boundingBox();
  await page.mouse.move(x + 0.33 * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 0.45 * width, y + 20, { steps: 3 });
  await page.mouse.up();
  await page.mouse.move(0, 0);
  await page.waitForURL(/from=6\d\d&to=[89]\d\d$/);
  await page.getByLabel("The last step").fill("777");
  await page.keyboard.press("Enter");
  await reading(page, "Gradient norm").toBe("Step 777: training 500");
});

test("a keyboard compares runs, reads a curve, opens a group and steers a job", async () => {
  const page = await open(api.url, { token });
  async function tabTo(locator, key) {
    await locator.waitFor();
    const focused = () =>
      locator.evaluate((one) => one === document.activeElement);
    for (let presses = 0; !(await focused()); presses++) {
      expect(presses).toBeLessThan(80);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press(key);
  }
  await tabTo(page.getByRole("checkbox").first(), "Space");
  await page.waitForURL(/pick=/);
  await tabTo(page.getByLabel("Compare long"), "Space");
  await tabTo(link(page, "Compare 2 jobs"), "Enter");
  await texts(page.locator(".differences code")).toEqual(["seed", "steps"]);
  await reading(page, "Reward").toMatch(/training 0.5, .*long, training 1$/);

  await tabTo(page.locator(".legend a").first(), "Enter");
  await inState(page, "failed");
  await tabTo(chart(page, "Reward"), "Home");
  await page.keyboard.press("Enter");
  await tabTo(page.locator(".group-list a").first(), "ArrowDown");
  await texts(page.locator(".prompt .verbatim").first()).toEqual([
    "The next prompt",
  ]);

  await tabTo(button(page, "Resume"), "Enter");
  await inState(page, "queued");
  await page.keyboard.press("Enter");
  await inState(page, "paused");
  await tabTo(button(page, "Cancel…"), "Enter");
  await tabTo(button(page, "Cancel the job"), "Enter");
  await inState(page, "cancelled");
});
