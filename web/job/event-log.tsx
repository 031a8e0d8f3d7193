/** What has happened to a job lately, apart from its steps. */

import type { JSX } from "preact";
import type { ApiEvent } from "../../lib/api/schemas.ts";
import { count, number, percent } from "../format.ts";
import type { TabProps } from "./job-page.tsx";

export function EventLog({ log }: TabProps): JSX.Element {
  return (
    <table>
      <thead>
        <tr>
          <th colSpan={2}>Recent events, newest first</th>
        </tr>
      </thead>
      <tbody>
        {log.toReversed().map(({ id, event }) => (
          <tr key={id}>
            <td class="tick muted">{event.type}</td>
            <td class="wraps lines">{wordsFor(event)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function wordsFor(event: ApiEvent): string {
  switch (event.type) {
    case "status": {
      const holder = event.learner ? `, held by ${event.learner}` : "";
      const at = new Date(event.at).toLocaleString();
      return `${event.state}${holder}, ${at}\n${event.error ?? ""}`;
    }
    case "start":
      return `Going on from step ${count(event.step)} of ${count(event.steps)}`;
    case "evaluation": {
      const { step, accuracy, reward } = event.metrics;
      return `Step ${count(step)}: accuracy ${percent(accuracy)}, reward ${number(reward)}`;
    }
    case "checkpoint":
      return `Saved step ${count(event.step)}`;
    case "finding": {
      const { problem, since, until } = event.finding;
      return until === null
        ? `Step ${count(since)}: ${problem}`
        : `Cleared at step ${count(until)}: ${problem}`;
    }
    case "notice":
      return event.message;
    default:
      return "";
  }
}
