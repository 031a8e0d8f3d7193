/** The buttons that steer a job, and the one that fetches its result. */

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Caller, JobDetail } from "../../lib/api/schemas.ts";
import { jobPath, send } from "../api/requests.ts";
import { nameOf } from "../format.ts";
import { useAction } from "../parts/action.ts";
import { Download } from "../parts/download.tsx";
import { Trouble } from "../parts/loaded.tsx";

export function Actions(props: {
  job: JobDetail;
  caller: Caller;
  onDone(): void;
}): JSX.Element | null {
  const { job, caller } = props;
  const action = useAction();
  const dialog = useRef<HTMLDialogElement>(null);
  if (job.state === "succeeded") {
    return (
      <Download class="button primary" path={jobPath(job.id, "archive")}>
        Download {job.job.lora ? "adapter" : "model"}
      </Download>
    );
  }
  const steers =
    caller.role === "write" && (!caller.local || caller.local.job === job.id);
  if (!steers || job.state === "cancelled") return null;

  function steer(verb: string): void {
    dialog.current?.close();
    action.run(() =>
      send(jobPath(job.id, verb), { method: "POST" }).finally(props.onDone),
    );
  }
  const going = job.state === "queued" || job.state === "running";
  return (
    <>
      <span class="row">
        <button type="button" onClick={() => steer(going ? "pause" : "resume")}>
          {going ? "Pause" : "Resume"}
        </button>
        {job.state !== "failed" && (
          <button type="button" onClick={() => dialog.current?.showModal()}>
            Cancel…
          </button>
        )}
      </span>
      <Trouble of={action.failure} />
      <dialog ref={dialog} class="card" aria-labelledby="cancel-title">
        <div class="stack">
          <h2 id="cancel-title">Cancel {nameOf(job)}?</h2>
          <p>
            {caller.local
              ? "The command saves the last step and exits, and this page goes with it."
              : "A cancelled job keeps its files, but cannot be resumed."}
          </p>
          <div class="row">
            <span class="spacer" />
            <button type="button" onClick={() => dialog.current?.close()}>
              Keep it
            </button>
            <button
              type="button"
              class="danger"
              onClick={() => steer("cancel")}
            >
              Cancel the job
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
