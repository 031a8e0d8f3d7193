/** What a job can name on this cluster: recipes and uploads. Each writes itself into it. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isMap, parseDocument } from "yaml";
import type { Dataset, Page, Recipe } from "../../lib/api/schemas.ts";
import { Failure, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { bytes } from "../format.ts";
import { useAction } from "../parts/action.ts";
import { Loaded, Trouble } from "../parts/loaded.tsx";

export function Sources(props: {
  text: string;
  onEdit(text: string): void;
}): JSX.Element {
  const [uploads, setUploads] = useState(0);
  const recipes = useResource("recipes", (signal) =>
    json<{ items: Recipe[] }>("recipes", { signal }),
  );
  const datasets = useResource(
    `uploads ${uploads}`,
    (signal) => json<Page<Dataset>>("datasets", { signal }),
    { keep: true },
  );
  const uploading = useAction();
  const editing = useAction();
  const set = (path: string[], value: string): Promise<void> =>
    editing.run(async () => props.onEdit(withOption(props.text, path, value)));

  async function upload(input: HTMLInputElement): Promise<void> {
    const [file] = input.files ?? [];
    if (!file) return;
    await json("datasets", {
      method: "POST",
      query: { name: file.name },
      body: file,
    }).finally(() => {
      input.value = "";
    });
    setUploads(uploads + 1);
  }

  return (
    <aside class="stack">
      <Trouble of={editing.failure} />
      <section class="card stack">
        <h2>Your data</h2>
        <label class="field">
          {uploading.busy ? "Uploading…" : "Upload JSONL, JSON, CSV or Parquet"}
          <input
            type="file"
            onChange={({ currentTarget }) =>
              uploading.run(() => upload(currentTarget))
            }
          />
        </label>
        <Trouble of={uploading.failure} />
        <Loaded of={datasets}>
          {({ items }) =>
            items.map(({ id, name, path, bytes: size }) => (
              <div key={id} class="row tight">
                <span class="spacer wraps">
                  {name} <span class="muted small">{bytes(size)}</span>
                </span>
                <button
                  type="button"
                  aria-label={`Train on ${name}`}
                  onClick={() => set(["data", "train"], path)}
                >
                  Train
                </button>
                <button
                  type="button"
                  aria-label={`Evaluate on ${name}`}
                  onClick={() => set(["data", "eval"], path)}
                >
                  Evaluate
                </button>
              </div>
            ))
          }
        </Loaded>
      </section>
      <section class="card stack">
        <h2>Start from a recipe</h2>
        <Loaded of={recipes}>
          {({ items }) =>
            items.map(({ name, description }) => (
              <div key={name}>
                <button
                  type="button"
                  class="link"
                  onClick={() => set(["extends"], name)}
                >
                  {name}
                </button>
                <div class="muted small">{description}</div>
              </div>
            ))
          }
        </Loaded>
      </section>
    </aside>
  );
}

/** Keeps the rest of the text, with its comments. */
function withOption(text: string, path: string[], value: string): string {
  const document = parseDocument(text);
  if (
    document.errors.length > 0 ||
    !(document.contents === null || isMap(document.contents))
  ) {
    throw new Failure("Mend the job's YAML first.", 400);
  }
  // `data: SOURCE` is short for `data: { train: SOURCE }`.
  const data = document.get("data");
  if (path[0] === "data" && document.has("data") && !isMap(data)) {
    document.set("data", document.createNode(data ? { train: data } : {}));
  }
  document.setIn(path, value);
  return document.toString();
}
