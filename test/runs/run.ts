/** A learner's use of a run folder, with made-up steps that are easy to verify. */

import fs from "node:fs";
import { join, resolve } from "node:path";
import { range } from "../../lib/arrays.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { adapterLayout } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { fromFloat32 } from "../../lib/model/floats.ts";
import { writePeftAdapter } from "../../lib/model/peft.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { withTensors } from "./saved.ts";

const architecture = readArchitecture(resolve("test/fixtures/models/llama"));

export const jobWith = (options = {}) =>
  resolveJob({ model: "a/b", data: "rows.jsonl", ...options }, "/");

export const pinned = {
  modelRevision: "abc",
  dataHash: "def",
  plan: {
    threads: 2,
    device: "cpu",
    kernels: "none",
    microBatchTokens: 256,
    recompute: false,
    cacheTokens: 1024,
  },
};

export function snapshotAt(step, evaluated = false) {
  // One projection, since some tests stop at the write of every tensor.
  const shape = { rank: 1, alpha: 4, targets: ["q"] };
  const { size } = adapterLayout(architecture, shape);
  const layers = range(architecture.layers).map((layer) =>
    Float32Array.from(range(size), (i) => Math.sin(step + layer * i)),
  );
  const optimizer = { updates: step };
  return {
    state: { step, evaluated },
    adapter: { ...shape, layers },
    optimizer,
  };
}

export function writeTensors(folder, { adapter, optimizer }) {
  writePeftAdapter(folder, adapter, architecture, {
    name: "a/b",
    revision: null,
  });
  const moments = fromFloat32(adapter.layers[0]);
  writeSafetensors(
    join(folder, "optimizer.safetensors"),
    { moments },
    { updates: String(optimizer.updates) },
  );
}

/** The writer with its drafts filled at once, so that a test can come between any two calls. */
class Writer extends RunWriter {
  #fence;

  constructor(fence, record) {
    super(fence, record);
    this.#fence = fence;
  }

  begin(notify) {
    const saved = super.begin(notify);
    return saved && this.#fence.guard(() => withTensors(saved, architecture));
  }

  save(snapshot, options) {
    this.checkpoint(snapshot.state, this.filled(snapshot), options);
  }

  finishAt(step) {
    const [final, best] = [step, this.best?.step].map(
      (one) => one && this.filled(snapshotAt(one)),
    );
    return this.finish({ final, best }, {});
  }

  filled(snapshot) {
    return this.#fence.guard(() => {
      const folder = this.#fence.newFolder();
      writeTensors(folder, snapshot);
      return { folder };
    });
  }
}

export const stepLines = (step) => ({
  samples: [{ step, reply: "naïve" }, { step }],
  groups: [{ step }],
  metrics: [{ step }],
});

export const evalLines = (step) => ({
  samples: [{ step, split: "eval" }],
  evals: [{ step }],
});

const LOGS = ["samples", "groups", "evals", "metrics"];

/** What the logs hold after steps 1 to `step`, and perhaps its evaluation. */
export function expectedLogs({ step, evaluated }) {
  const appends = range(step).map((index) => stepLines(index + 1));
  if (evaluated) appends.push(evalLines(step));
  return LOGS.map((log) =>
    appends
      .flatMap((lines) => lines[log] ?? [])
      .map((line) => `${JSON.stringify(line)}\n`)
      .join(""),
  );
}

export function logsIn(folder) {
  return LOGS.map((log) =>
    fs.readFileSync(join(folder, `${log}.jsonl`), "utf8"),
  );
}

export function writerOf(fence, job = jobWith()) {
  return new Writer(fence, { job, pinned });
}

export function begin(folder, job = jobWith()) {
  fs.mkdirSync(folder, { recursive: true });
  const fence = claimEpoch(folder);
  const run = writerOf(fence, job);
  const notices = [];
  const snapshot = run.begin((message) => notices.push(message));
  return { fence, run, notices, snapshot };
}

export function trainTo(folder, last) {
  const { run } = begin(folder);
  for (let step = 1; step <= last; step++) {
    run.append(stepLines(step));
    run.save(snapshotAt(step));
  }
  return run;
}

/** Each path under `folder`, with a file's bytes. */
export function treeOf(folder) {
  return Object.fromEntries(
    fs.readdirSync(folder, { recursive: true }).map((name) => {
      const path = join(folder, name);
      const isFile = fs.statSync(path).isFile();
      return [name, isFile ? fs.readFileSync(path, "latin1") : null];
    }),
  );
}
