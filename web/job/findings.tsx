/** A job's diagnosis: each problem, its evidence, and what to change. */

import type { JSX } from "preact";
import type {
  Change,
  Diagnosis,
  Finding,
} from "../../lib/diagnosis/findings.ts";
import { count } from "../format.ts";

export function Findings({ step, findings }: Diagnosis): JSX.Element | null {
  if (step === 0 && findings.length === 0) return null;
  const standing = findings.filter(({ until }) => until === null);
  const cleared = findings.filter(({ until }) => until !== null);
  return (
    <section class="stack" aria-label="Diagnosis">
      {standing.length === 0 && (
        <p class="muted">
          <span class="good">✓</span> The diagnosis finds no problem at step{" "}
          {count(step)}.
        </p>
      )}
      {standing.map((finding) => (
        <FindingCard key={finding.code} {...finding} />
      ))}
      {cleared.length > 0 && (
        <details>
          <summary>Found earlier, and cleared: {cleared.length}</summary>
          <div class="stack">
            {cleared.map((finding) => (
              <FindingCard key={finding.code} {...finding} />
            ))}
          </div>
        </details>
      )}
    </section>
  );
}

function FindingCard(finding: Finding): JSX.Element {
  const { severity, since, until } = finding;
  return (
    <article class={`banner finding ${until === null ? severity : "note"}`}>
      <div class="row">
        <h3 class="spacer">{finding.problem}</h3>
        <span class="muted small">
          {severity},{" "}
          {until === null
            ? `since step ${count(since)}`
            : `steps ${count(since)} to ${count(until)}`}
        </span>
      </div>
      <p>{finding.evidence}</p>
      <ul>
        {finding.changes.map((change) => (
          <Advice key={change.advice} {...change} />
        ))}
      </ul>
    </article>
  );
}

function Advice({ setting, advice }: Change): JSX.Element {
  const at = setting ? advice.indexOf(setting) : -1;
  if (!setting || at < 0) return <li>{advice}</li>;
  return (
    <li>
      {advice.slice(0, at)}
      <code>{setting}</code>
      {advice.slice(at + setting.length)}
    </li>
  );
}
