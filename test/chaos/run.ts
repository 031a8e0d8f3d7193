/** One chaos run: faults while jobs train, then calm until they end, then the check. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deriveSeed, randomStream } from "../../lib/random.ts";
import { checkStore } from "./check.ts";
import { Cluster } from "./cluster.ts";
import { FAULTS, schedule } from "./schedule.ts";
import { until } from "./waiting.ts";

/** A fault that misses so often in a row can no longer be injected as it is written. */
const MAX_MISSES = 10;
/** The share of faults that come before the cluster has got over the last. */
const HASTY = 0.25;

export async function runChaos(options, say) {
  const folder = fs.realpathSync(
    fs.mkdtempSync(join(tmpdir(), "cohort-chaos-")),
  );
  const cluster = new Cluster(folder, options);
  // A frozen service would outlive us for good.
  const close = () => void cluster.close();
  process.once("exit", close);
  const faults = Object.fromEntries(options.kinds.map((kind) => [kind, 0]));
  const calm = new AbortController();
  try {
    await cluster.start();
    const injecting = injectAll(cluster, options, faults, say);
    await Promise.all([
      injecting.finally(() => calm.abort()),
      cluster.jobs.supply(calm.signal),
    ]);
    while (cluster.jobs.open().length > 0) await nextStep(cluster);
  } catch (error) {
    calm.abort();
    cluster.problems.push(error.message);
  }
  process.off("exit", close);
  await cluster.close();

  const { problems, totals } = checkStore(cluster.store, cluster.jobs.accepted);
  problems.push(
    ...cluster.problems.map((text) => ({ rule: "services", text })),
  );
  const keep = options.keep || problems.length > 0;
  cluster.disk.close(keep);
  if (!keep) fs.rmSync(folder, { recursive: true, maxRetries: 3 });
  return { faults, totals, problems, folder: keep ? folder : null };
}

async function injectAll(cluster, { kinds, faults, seed }, counts, say) {
  for (const [index, kind] of schedule(kinds, faults, seed).entries()) {
    const random = randomStream(deriveSeed(seed, "fault", index));
    const between = (low, high) =>
      low + Math.floor(random() * (high - low + 1));
    const pick = (items) => items[between(0, items.length - 1)];
    const hasty = random() < HASTY && index > 0;
    for (let misses = 0; ; misses++) {
      if (misses === MAX_MISSES) throw new Error(`${kind} never landed.`);
      if (hasty && misses === 0) await someJobRuns(cluster);
      else await nextStep(cluster).then(() => someJobRuns(cluster));
      cluster.note(`${kind} begins`);
      if (await FAULTS[kind]({ cluster, pick, between })) break;
      cluster.note(`${kind} missed`);
    }
    cluster.note(`${kind} landed`);
    counts[kind]++;
    say(`${index + 1}/${faults} ${kind}`);
  }
}

function someJobRuns({ jobs }) {
  return until("a job to run", () =>
    jobs.open().some((id) => jobs.statusOf(id).state === "running"),
  );
}

/** Or the end of a job, which may need no further step. */
function nextStep(cluster) {
  const { steps, jobs } = cluster;
  const open = jobs.open();
  return until(
    `a step of ${open.join(" or ") || "a new job"}`,
    () => cluster.steps > steps || open.some((id) => !jobs.open().includes(id)),
  );
}
