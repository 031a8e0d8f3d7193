/** Sends a leased job's events to the operator's log and to the job's watchers. */

import type { Logger } from "pino";
import { messageOf } from "../../lib/errors.ts";
import { logOnce } from "../../lib/service/log.ts";
import type { LearnerEvent } from "../../lib/store/events.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Lease } from "./lease.ts";

export function reportTo(log: Logger, lease: Lease): OnEvent {
  const warn = logOnce(log);
  let task = "";
  let taken: number | undefined;

  function record(event: LearnerEvent): void {
    try {
      lease.record(event);
    } catch (error) {
      warn({}, `Watchers will miss an event: ${messageOf(error)}`);
    }
  }

  return (event) => {
    switch (event.type) {
      case "progress":
        // Only set-up's, since each step has a line of its own.
        if (taken === undefined && event.task !== task) log.info(event.task);
        task = event.task;
        return;
      case "start": {
        const { step, steps } = event;
        taken = step;
        log.info({ step, steps }, "Started training");
        return record({ type: "start", step, steps });
      }
      case "notice": {
        const step = event.groups && taken !== undefined ? taken + 1 : taken;
        log.warn({ step, groups: event.groups }, event.message);
        return record(event);
      }
      case "sft": {
        const { step, loss, seconds } = event.metrics;
        log.info({ sftStep: step, loss, seconds }, "Took an SFT step");
        return record(event);
      }
      case "step": {
        const { step, reward, stalenessMax, seconds } = event.metrics;
        taken = step;
        log.info({ step, reward, stalenessMax, seconds }, "Took a step");
        return record(event);
      }
      case "evaluation": {
        const { step, accuracy, prompts } = event.metrics;
        log.info({ step, accuracy, prompts }, "Evaluated");
        return record(event);
      }
      case "finding": {
        const { code, severity, problem, evidence, until } = event.finding;
        const changes = event.finding.changes.map(({ advice }) => advice);
        const level = until === null && severity !== "note" ? "warn" : "info";
        log[level](
          { step: taken, code, severity, evidence, changes },
          until === null ? problem : "A finding has cleared",
        );
        return record(event);
      }
      case "checkpoint":
        log.info({ step: event.step }, "Saved a checkpoint");
        return record(event);
    }
  };
}
