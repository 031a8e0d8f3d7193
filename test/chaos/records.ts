/** A job's folder as the checker sees it. No code of the product reads it here. */

import fs from "node:fs";
import { join } from "node:path";

const LOGS = ["metrics", "groups", "evals", "samples"];

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const namesIn = (folder) =>
  fs.existsSync(folder) ? fs.readdirSync(folder) : [];

export function jobIds(store) {
  return namesIn(join(store, "jobs")).filter((name) => name.startsWith("job-"));
}

/** Oldest first. */
export function statusesOf(store, id, from = 1) {
  const statuses = [];
  for (let sequence = from; ; sequence++) {
    const file = join(store, "jobs", id, "history", `${sequence}.jsonl`);
    if (!fs.existsSync(file)) return statuses;
    statuses.push(JSON.parse(fs.readFileSync(file, "utf8").split("\n")[0]));
  }
}

/** The names in the order of saving, each with its step. */
export function checkpointNames(run) {
  return namesIn(join(run, "checkpoints"))
    .map((name) => {
      const [, step, save = 1] = name.split("-").map(Number);
      return { name, step, save };
    })
    .sort((a, b) => a.step - b.step || a.save - b.save);
}

/** Throws if a part is missing or torn. */
export function readFinishedJob(store, id) {
  const run = join(store, "jobs", id, "run");
  const bytes = Object.fromEntries(
    LOGS.map((log) => [log, fs.readFileSync(join(run, `${log}.jsonl`))]),
  );
  return {
    job: readJson(join(store, "jobs", id, "submission.json")).job,
    statuses: statusesOf(store, id),
    ...Object.fromEntries(LOGS.map((log) => [log, linesOf(log, bytes[log])])),
    summary: readJson(join(run, "summary.json")),
    final: fs.readFileSync(join(run, "final/adapter_model.safetensors")),
    claims: claimsIn(join(run, "epochs")),
    checkpoints: checkpointNames(run).map(({ name }) => {
      const folder = join(run, "checkpoints", name);
      const { epoch, logs, state } = readJson(join(folder, "state.json"));
      // In lines. NaN if the length that it records is not at a line's end.
      const committed = (log) => {
        const lines = bytes[log].toString("latin1", 0, logs[log]).split("\n");
        return lines.pop() === "" && logs[log] <= bytes[log].length
          ? lines.length
          : Number.NaN;
      };
      return {
        name,
        epoch,
        state,
        committed,
        updates: updatesIn(join(folder, "optimizer.safetensors")),
        weights: () =>
          fs.readFileSync(join(folder, "adapter_model.safetensors")),
        // The rename that commits a checkpoint is its folder's last change.
        committedAt: Math.floor(fs.statSync(folder).ctimeMs),
      };
    }),
  };
}

function linesOf(log, bytes) {
  const lines = bytes.toString().split("\n");
  if (lines.pop() !== "") throw new Error(`${log} ends in a torn line`);
  return lines.map((line) => JSON.parse(line));
}

/** An empty file is a claim that never got as far as fencing anyone. */
function claimsIn(epochs) {
  return namesIn(epochs)
    .filter((name) => /^\d+$/.test(name))
    .filter((name) => fs.statSync(join(epochs, name)).size > 0)
    .map((name) => ({
      epoch: Number(name),
      at: Date.parse(readJson(join(epochs, name)).claimedAt),
    }));
}

function updatesIn(file) {
  const bytes = fs.readFileSync(file);
  const header = bytes.toString("utf8", 8, 8 + bytes.readUInt32LE(0));
  return Number(JSON.parse(header).__metadata__.updates);
}
