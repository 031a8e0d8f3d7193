/** Talks to a job's newest weights, or to the model that it started from. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TabProps } from "../job/job-page.tsx";
import { useAction } from "../parts/action.ts";
import { Trouble } from "../parts/loaded.tsx";
import { Verbatim } from "../parts/text.tsx";
import {
  type ChatSettings,
  type Turn,
  useConversation,
} from "./conversation.ts";
import { Settings } from "./settings.tsx";

export function Chat({ job, caller }: TabProps): JSX.Element {
  const { data, sampling } = job.job;
  const [settings, setSettings] = useState<ChatSettings>({
    model: job.id,
    system: data.system ?? "",
    temperature: sampling.temperature,
  });
  const [draft, setDraft] = useState("");
  const conversation = useConversation(job.id);
  const { turns } = conversation;
  const action = useAction();
  if (caller.role !== "write") {
    return (
      <p class="empty">
        A chat runs the model, so it needs a token with the write role.
      </p>
    );
  }

  async function say(): Promise<void> {
    setDraft("");
    await conversation
      .answer([...turns, { role: "user", content: draft }], settings)
      .catch((error: unknown) => {
        setDraft((typed) => typed || draft);
        throw error;
      });
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (draft.trim() !== "") action.run(say);
  }

  return (
    <div class="split">
      <Settings job={job} settings={settings} onChange={setSettings} />
      <form class="stack chat" onSubmit={submit}>
        <div
          class="stack"
          role="log"
          aria-label="The conversation"
          aria-busy={action.busy}
        >
          {turns.map((turn, index) => (
            <Said
              {...turn}
              coming={action.busy && index === turns.length - 1}
            />
          ))}
        </div>
        <Trouble of={action.failure} />
        <textarea
          aria-label="Message"
          placeholder="Enter sends, and Shift+Enter starts a new line"
          rows={3}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.shiftKey && !event.isComposing)
              submit(event);
          }}
        />
        <div class="row">
          <button
            type="button"
            class="primary"
            onClick={action.busy ? conversation.stop : submit}
          >
            {action.busy ? "Stop" : "Send"}
          </button>
          {turns.length > 0 && (
            <>
              <button
                type="button"
                onClick={() =>
                  action.run(() =>
                    conversation.answer(turns.slice(0, -1), settings),
                  )
                }
              >
                Answer again
              </button>
              <button type="button" class="quiet" onClick={conversation.clear}>
                Clear
              </button>
            </>
          )}
        </div>
      </form>
    </div>
  );
}

function Said({
  role,
  content,
  weights,
  cutOff,
  coming,
}: Turn & { coming: boolean }): JSX.Element {
  return (
    <article class={role === "user" ? "card from-user" : "card"}>
      <div class="row muted small">
        {role === "user"
          ? "You"
          : `Policy${weights ? `, ${weights.replace("-", " ")}` : ""}`}
        {cutOff && <span class="badge paused">cut off</span>}
      </div>
      {coming && content === "" ? (
        <p class="muted">Answering. A first reply also loads the model.</p>
      ) : (
        <Verbatim text={content} />
      )}
    </article>
  );
}
