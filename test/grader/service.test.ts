import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { InputError, OutageError } from "../../lib/errors.ts";
import { registeredFile } from "../../lib/job/registered.ts";
import { createSharedGrader } from "../../services/grader/service.ts";
import { network, serve } from "../grpc/network.ts";
import { scratch } from "../setup/scratch.ts";
import { group, NUMBER, plugin } from "../transport/grader-contract.ts";
import { eventually } from "../transport/weights-contract.ts";

/** Scores a reply with the number of calls so far. One that names a file waits for it. */
const COUNTER = `import { existsSync, writeFileSync } from "node:fs";
let calls = 0;
export default async ({ reply }) => {
  if (reply) writeFileSync(reply + ".begun", "");
  while (reply && !existsSync(reply)) await new Promise((r) => setTimeout(r, 5));
  return ++calls;
};`;

function shared(files) {
  const pluginsFolder = scratch(files);
  const events = [];
  const onEvent = (event) => events.push(event);
  const grader = createSharedGrader({ pluginsFolder, onEvent });
  onTestFinished(() => grader.close());
  return { grader, events, pluginsFolder };
}

/** A reply that `COUNTER` holds until it is opened. */
function gate() {
  const folder = scratch();
  const has = (name) => registeredFile(folder, name) !== null;
  return {
    text: join(folder, "open"),
    reached: () => eventually(() => expect(has("open.begun")).toBe(true)),
    open: () => symlinkSync(folder, join(folder, "open")),
  };
}

describe("a registered file", () => {
  function layOut() {
    const root = scratch({
      "plugins/..2026_01/a.mjs": "export default () => 1",
      "plugins/team/b.mjs": "",
      "plugins-old/c.mjs": "export default () => 2",
    });
    const folder = join(root, "plugins");
    symlinkSync("..2026_01", join(folder, "..data"));
    symlinkSync("..data/a.mjs", join(folder, "a.mjs"));
    symlinkSync("../plugins-old/c.mjs", join(folder, "out.mjs"));
    symlinkSync("../plugins-old", join(folder, "away"));
    symlinkSync("plugins", join(root, "link"));
    return { root, folder };
  }

  it("is found through the links of a Kubernetes volume", async () => {
    const { root, folder } = layOut();
    const real = join(folder, "..2026_01/a.mjs");
    expect(registeredFile(folder, "a.mjs")).toBe(real);
    expect(registeredFile(join(root, "link"), "./a.mjs")).toBe(real);
    expect(registeredFile(folder, "team/b.mjs")).toBe(
      join(folder, "team/b.mjs"),
    );

    const grader = createSharedGrader({ pluginsFolder: folder });
    onTestFinished(() => grader.close());
    const rewards = plugin("a.mjs");
    expect(await grader.grade(group([""], { rewards }))).toMatchObject([
      { reward: 1 },
    ]);
  });

  it("is nothing that lies elsewhere, and the grader agrees", async () => {
    const { root, folder } = layOut();
    const grader = createSharedGrader({ pluginsFolder: folder });
    const names = [
      ...["../plugins-old/c.mjs", "team/../a.mjs", "out.mjs", "away/c.mjs"],
      ...[join(folder, "a.mjs"), "/a.mjs", "team", ".", "", "x.mjs", "a.mjs\0"],
    ];
    for (const name of names) {
      const rewards = plugin(name);
      expect(registeredFile(folder, name), name).toBeNull();
      await expect(grader.check(rewards)).rejects.toThrow("not a plug-in");
      await expect(grader.grade(group([""], { rewards }))).rejects.toThrow(
        InputError,
      );
    }
    expect(registeredFile(null, "package.json")).toBeNull();
    expect(registeredFile("", "package.json")).toBeNull();
    expect(registeredFile(join(root, "none"), "a.mjs")).toBeNull();
  });
});

it("keeps the service's settings from plug-ins, and passes other variables on", async () => {
  vi.stubEnv("COHORT_GRPC_TOKEN", "secret");
  vi.stubEnv("JUDGE_KEY", "theirs");
  onTestFinished(() => vi.unstubAllEnvs());
  const { grader } = shared({
    "env.mjs": "export default ({ reply }) => reply in process.env",
  });
  const grades = await grader.grade(
    group(["COHORT_GRPC_TOKEN", "JUDGE_KEY"], { rewards: plugin("env.mjs") }),
  );
  expect(grades.map(({ reward }) => reward)).toEqual([0, 1]);
});

it("refuses a group whose plug-in cannot load, by its name and not its path", async () => {
  const { grader, events } = shared({ "notes.txt": "" });
  const rewards = plugin("notes.txt");
  const message = "Cannot load the reward notes.txt: it must be";
  await expect(grader.check(rewards)).rejects.toThrow(message);
  await expect(grader.grade(group([""], { rewards }))).rejects.toThrow(message);
  expect(events).toMatchObject([
    { type: "refused", job: "job", group: "train-0-7", step: 3 },
  ]);
});

it("serves jobs in turn, over gRPC", async () => {
  const { grader, events } = shared({ "count.mjs": COUNTER });
  const grade = vi.fn(grader.grade);
  const net = network();
  await net.join("grader", (await serve({ grader: { grade } })).address);
  const client = net.grader();
  const rewards = plugin("count.mjs");
  const ask = async (job, text = "") =>
    (await client.grade(group([text], { job, rewards })))[0].reward;

  const first = gate();
  const large = range(40).map((i) => ask("large", i === 0 ? first.text : ""));
  await first.reached();
  const small = range(2).map(() => ask("small"));
  await eventually(() => expect(grade).toHaveBeenCalledTimes(42));
  // A job with other rewards does not wait at all.
  await client.grade(group(["1"], { job: "other", rewards: NUMBER }));
  expect(events.map(({ job }) => job)).toEqual(["other"]);

  first.open();
  expect(await Promise.all(small)).toEqual([2, 4]);
  expect(await Promise.all(large)).toEqual([1, 3, ...range(43).slice(5)]);
});

it("drops the work of a caller that has gone, even within a group", async () => {
  const { grader, events } = shared({ "count.mjs": COUNTER });
  const rewards = plugin("count.mjs");
  const first = gate();
  const stop = new AbortController();
  const gone = Promise.allSettled([
    grader.grade(group([first.text, "", ""], { rewards }), stop.signal),
    grader.grade(group([""], { rewards }), stop.signal),
  ]);
  await first.reached();
  stop.abort();
  first.open();
  await gone;
  expect(await grader.grade(group([""], { rewards }))).toMatchObject([
    { reward: 2 },
  ]);
  expect(events.map(({ type }) => type)).toEqual([
    "dropped",
    "dropped",
    "graded",
  ]);
});

it("is an outage, not a reward's failure, when it stops in mid-call", async () => {
  const { grader } = shared({ "count.mjs": COUNTER });
  const first = gate();
  const grading = expect(
    grader.grade(group([first.text], { rewards: plugin("count.mjs") })),
  ).rejects.toThrow(OutageError);
  await first.reached();
  await grader.close();
  await grading;
});
