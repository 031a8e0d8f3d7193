/** A process that runs one of these on a store, once it is told to go. */

import { JobStore } from "../../lib/store/job-store.ts";
import { JOB } from "./store.ts";

const [folder, task, ...words] = process.argv.slice(2);
const store = new JobStore(folder);
const times = (count, act) =>
  Array.from({ length: Number(count) }, (_, index) => act(index));

const TASKS = {
  count: (id, count) =>
    times(
      count,
      () =>
        store.change(id, ({ epoch }) => ({ epoch: epoch + 1 })).status.epoch,
    ),
  lease: (...ids) =>
    ids.filter((id) => {
      const learner = String(process.pid);
      const { status } = store.change(id, ({ state }) =>
        state === "queued" ? { state: "running", learner } : null,
      );
      return status.learner === learner;
    }),
  create: (count) =>
    times(count, (index) => {
      const job = { ...JOB, name: String(process.pid) };
      const { stored, created } = store.create({ team: "a", job }, `k${index}`);
      return { id: stored.id, name: stored.job.name, created };
    }),
  remove: (...ids) =>
    ids.map((id) => {
      store.change(id, () => ({ state: "cancelled" }));
      store.remove(id);
      return store.get(id);
    }),
};

process.once("message", () =>
  process.send(TASKS[task](...words), () => process.disconnect()),
);
process.send("ready");
