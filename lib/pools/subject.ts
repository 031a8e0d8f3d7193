/** A server of a remote pool, as the check before step 1 sees it. */

import type { Sample, SampleRequest } from "../engine/engine.ts";
import type { Subject } from "./check.ts";
import { type Connection, isTrouble, ServerError } from "./connection.ts";
import { BASE, type Served } from "./dialect.ts";
import { type Holding, type HoldingParts, restore } from "./holdings.ts";
import { prefixOf, trialName } from "./names.ts";
import { Replica } from "./replica.ts";

const REQUESTS_AT_ONCE = 8;
const TRIES = 3;

/** Readies a server for the check, undoing what a dead all-weights job left on it. */
export async function subjectOf(
  parts: HoldingParts,
  server: Connection,
  holding: Holding,
): Promise<Subject> {
  const { dialect, shelf, signal } = parts;
  const left = prefixOf(await dialect.label(server));
  if (left) await restore(parts, server, left);
  else if (await dialect.paused?.(server)) {
    throw new ServerError("away", "it is paused");
  }

  const replica = new Replica(dialect, server, REQUESTS_AT_ONCE);
  async function ask(
    served: Served,
    request: SampleRequest,
  ): Promise<Sample[]> {
    for (let tries = 1; ; tries++) {
      try {
        const errand = { served, request, seed: 0, spell: () => "" };
        return [await replica.sample(errand, signal)];
      } catch (error) {
        if (tries === TRIES || !isTrouble(error, "fault")) throw error;
      }
    }
  }
  const sample = (served: Served, all: SampleRequest[]): Promise<Sample[][]> =>
    Promise.all(all.map((request) => ask(served, request)));
  return {
    label: server.label,
    tokenize: (text) => dialect.tokenize(server, text),
    context: () => dialect.context(server),
    sample: (requests) => sample(BASE, requests),
    async sampleTrial(adapter, requests): Promise<Sample[][]> {
      const name = trialName(shelf.prefix);
      await parts.shelveTrial(adapter);
      await holding.load(name).catch(withFolderAdvice);
      return sample({ type: adapter ? "adapter" : "weights", name }, requests);
    },
  };
}

/** A server that names the path has the route, and has looked there in vain. */
function withFolderAdvice(error: unknown): never {
  if (
    !isTrouble(error, "refusal", "fault") ||
    !/\/cohort-/.test(error.message)
  ) {
    throw error;
  }
  const message = `${error.message}; it must see the pool's folder there, or where serverFolder says`;
  throw new ServerError(error.trouble, message, error.status);
}
