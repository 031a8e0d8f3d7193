/** Writes a job, which the API checks as it is typed, and submits it. */

import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { stringify } from "yaml";
import type { JobDetail, JobView } from "../../lib/api/schemas.ts";
import { jobPath, json } from "../api/requests.ts";
import { sleep, useResource } from "../api/resource.ts";
import { useAction } from "../parts/action.ts";
import { Heading } from "../parts/heading.tsx";
import { Trouble } from "../parts/loaded.tsx";
import { linkTo } from "../route.ts";
import { Editor } from "./editor.tsx";
import { Sources } from "./sources.tsx";

const DRAFT = "cohort-draft";
const FIRST = "extends: quickstart\nname: first-run\n";
const TYPING_MS = 300;

/** `like` is a job whose options to start from. */
export function Submit({ like }: { like?: string }): JSX.Element {
  const [text, setText] = useState(
    like ? "" : (sessionStorage.getItem(DRAFT) ?? FIRST),
  );
  const action = useAction();
  function edit(text: string): void {
    sessionStorage.setItem(DRAFT, text);
    setText(text);
  }
  useEffect(() => {
    if (!like) return;
    action.run(async () => {
      edit(stringify((await json<JobDetail>(jobPath(like))).job));
      location.replace("#/new");
    });
  }, []);

  const call = { method: "POST", body: text };
  const checked = useResource(
    text,
    async (signal) => {
      await sleep(TYPING_MS);
      return json<Pick<JobDetail, "job">>("jobs/check", { ...call, signal });
    },
    { keep: true },
  );
  // A second try at the same text finds the job, if only the first answer was lost.
  const key = useMemo(
    () => crypto.getRandomValues(new Uint32Array(4)).join("-"),
    [text],
  );
  function submit(event: Event): void {
    event.preventDefault();
    action.run(async () => {
      const { id } = await json<JobView>("jobs", {
        ...call,
        headers: { "idempotency-key": key },
      });
      location.assign(linkTo(["jobs", id]));
    });
  }

  const faults = checked.failure?.faults ?? [];
  // The editor shows the faults of the text, and keeps them up to date.
  const trouble = [action.failure, checked.failure].find(
    (failure) => failure?.faults.length === 0,
  );
  return (
    <>
      <Heading title="New job" />
      <div class="split reversed">
        <form
          class="stack"
          onSubmit={submit}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
              submit(event);
          }}
        >
          <Editor text={text} faults={faults} onInput={edit} />
          <Trouble of={trouble} />
          <div class="row">
            <button type="submit" class="primary">
              Submit
            </button>
            <span class="muted" role="status">
              {checked.data &&
                !checked.failure &&
                "The job is valid. Ctrl+Enter submits it."}
              {faults.length > 0 && "The job cannot be submitted as it is."}
            </span>
          </div>
          {checked.data && (
            <details>
              <summary>Every option, with its default</summary>
              <pre class="card verbatim">{stringify(checked.data.job)}</pre>
            </details>
          )}
        </form>
        <Sources text={text} onEdit={edit} />
      </div>
    </>
  );
}
