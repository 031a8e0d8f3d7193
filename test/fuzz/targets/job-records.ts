import assert from "node:assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { datasetSchema, jobViewSchema } from "../../../lib/api/schemas.ts";
import { DatasetStore } from "../../../lib/store/datasets.ts";
import { BEFORE_EVENTS, readEvents } from "../../../lib/store/events.ts";
import { JobStore } from "../../../lib/store/job-store.ts";
import { viewOf } from "../../../services/api/job-view.ts";
import { FORMAT_1 } from "../../promises/format-1.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

/** A record that is read must be one that the API can show, follow and change. */
export default defineTarget({
  seeds() {
    const files = Object.entries(readFiles(join(FORMAT_1, "store")));
    return [
      Object.fromEntries(files.filter(([name]) => !name.includes("/run/"))),
    ];
  },
  only: /submission\.json|history\/|dataset\.json/,
  quickCases: 100,
  run(folder) {
    const datasets = new DatasetStore(folder);
    for (const id of datasets.ids("default")) {
      const stored = datasets.get("default", id);
      if (!stored) continue;
      assert.equal(datasetSchema.parse({ ...stored, path: "" }).id, id);
      assert.ok(existsSync(join(datasets.file(stored), "..")));
    }

    const store = new JobStore(folder);
    const [id] = store.ids();
    const context = { store, registry: { dataFolder: folder } };
    const view = viewOf(store.get(id), context, { warn() {} });
    assert.equal(jobViewSchema.parse(view).id, id);
    for (let cursor = BEFORE_EVENTS; cursor; ) {
      cursor = readEvents(store.historyFolder(id), cursor).at(-1)?.cursor;
    }
    store.change(id, () => ({ state: "cancelled" }));
    assert.equal(new JobStore(folder).get(id).status.state, "cancelled");
  },
});
