/** One reply, with what it earned and why. */

import type { JSX } from "preact";
import type { Sample } from "../../lib/api/schemas.ts";
import { number, signed } from "../format.ts";
import { Verbatim } from "../parts/text.tsx";

type Message = NonNullable<Sample["transcript"]>[number];

/** `scale` is the largest advantage in its group, by size. */
export function Reply({
  sample,
  scale = 0,
}: {
  sample: Sample;
  scale?: number;
}): JSX.Element {
  const { reward, advantage, correct, transcript, reasons = {} } = sample;
  return (
    <article class="card reply">
      <header class="row">
        <span class={correct ? "badge succeeded" : "badge"}>
          {correct ? "right" : "wrong"}
        </span>
        <span class="spacer" />
        <span>
          <span class="muted">reward</span> <b>{number(reward)}</b>
        </span>
        {advantage !== null && (
          <span>
            <span class="muted">advantage</span>{" "}
            <b class={advantage > 0 ? "good" : advantage < 0 ? "bad" : ""}>
              {signed(advantage)}
            </b>
          </span>
        )}
      </header>
      {advantage !== null && (
        <div class="advantage">
          <span
            class={advantage > 0 ? "good" : "bad"}
            style={{ width: `${(50 * Math.abs(advantage)) / (scale || 1)}%` }}
          />
        </div>
      )}
      <div class="said">
        {transcript ? (
          transcript.map((message) => <Turn {...message} />)
        ) : (
          <Verbatim text={sample.reply} />
        )}
        {!sample.finished && <span class="badge paused">cut off</span>}
      </div>
      {sample.error && <p class="banner critical">{sample.error}</p>}
      <dl class="parts">
        {sample.answer !== undefined && (
          <div>
            <dt>answer read</dt>
            <dd>{sample.answer}</dd>
          </div>
        )}
        {Object.entries(sample.parts).map(([name, score]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{number(score)}</dd>
            {Object.hasOwn(reasons, name) && (
              <dd class="reason">{reasons[name]}</dd>
            )}
          </div>
        ))}
      </dl>
    </article>
  );
}

function Turn({
  role,
  name,
  content,
  tool_calls: calls,
}: Message): JSX.Element {
  const text =
    typeof content === "string" ? content : JSON.stringify(content ?? "");
  return (
    <div class={role === "assistant" ? "turn own" : "turn"}>
      <div class="muted small">
        {typeof name === "string" ? `${role}: ${name}` : role}
      </div>
      <Verbatim text={text} />
      {calls !== undefined && (
        <Verbatim text={JSON.stringify(calls, null, 1)} />
      )}
    </div>
  );
}
