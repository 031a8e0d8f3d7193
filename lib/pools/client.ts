/**
 * Samples from a pool. A group stays on one server, whose prefix cache then has
 * its prompt, and moves only if that server goes away or lacks the weights.
 */

import { setMaxListeners } from "node:events";
import type { Sample, SampleRequest } from "../engine/requests.ts";
import { CohortError, OutageError } from "../errors.ts";
import { pause } from "../service/pause.ts";
import { type Connection, isTrouble, ServerError } from "./connection.ts";
import type { Dialect, Served } from "./dialect.ts";
import { type Errand, Replica } from "./replica.ts";
import type { Spell } from "./reply.ts";

interface ClientOptions {
  dialect: Dialect;
  servers: Connection[];
  /** The most replies at once on each server. */
  concurrency: number;
  /** How long a reply waits while no server can give it. The default is 10 s. */
  patienceMs?: number;
  /** How long a server may end no reply before its health is checked. */
  quietMs?: number;
}

interface GroupOptions {
  served: Served;
  spell: Spell;
  signal: AbortSignal;
  /** Called while no server can give a reply. It may reject, to end the wait. */
  onWait?(): Promise<void>;
}

/** Each request's replies. It rejects with an `OutageError` if the pool is away. */
type GroupSampler = (requests: SampleRequest[]) => Promise<Sample[][]>;

/** A reply that well servers fail this often is put on its prompt. */
const MAX_FAULTS = 5;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

export class PoolClient {
  readonly #replicas: Replica[];
  readonly #patienceMs: number;
  /** Where the search for the least loaded starts, so that ties take turns. */
  #turn = Math.floor(Math.random() * 1024);

  constructor(options: ClientOptions) {
    const { dialect, servers, concurrency, quietMs } = options;
    this.#replicas = servers.map(
      (server) => new Replica(dialect, server, concurrency, quietMs),
    );
    this.#patienceMs = options.patienceMs ?? 10_000;
  }

  /** For one group's requests, which for episodes come turn by turn. */
  group(options: GroupOptions): GroupSampler {
    const { served, spell, signal } = options;
    setMaxListeners(0, signal);
    const group: GroupInHand = { ...options, home: undefined };
    return (requests) =>
      Promise.all(
        requests.map((request) =>
          Promise.all(
            request.seeds.map((seed) =>
              this.#reply(group, { served, request, seed, spell }),
            ),
          ),
        ),
      );
  }

  /** Every try has the same seed, and nothing of a failed one is kept. */
  async #reply(group: GroupInHand, errand: Errand): Promise<Sample> {
    const { signal, onWait } = group;
    /** The servers that have failed it since it last paused. */
    const tried = new Map<Replica, ServerError>();
    let faults = 0;
    let pauseMs = 0;
    let waitedMs = 0;
    for (;;) {
      const replica = this.#choose(group, tried);
      if (replica) {
        try {
          return await replica.sample(errand, signal);
        } catch (error) {
          if (!(error instanceof ServerError)) throw error;
          if (error.trouble === "fault") faults++;
          if (error.trouble === "refusal" || faults === MAX_FAULTS) {
            const { label } = replica.server;
            throw new CohortError(`Sampling on ${label}: ${error.message}.`);
          }
          tried.set(replica, error);
          continue;
        }
      }
      await onWait?.();
      const faulty = [...tried.values()].some((e) => isTrouble(e, "fault"));
      if (waitedMs >= this.#patienceMs && !faulty) throw this.#outage(tried);
      pauseMs = Math.min(2 * pauseMs || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
      await pause(pauseMs * (0.5 + Math.random()), signal);
      signal.throwIfAborted();
      waitedMs += pauseMs;
      tried.clear();
    }
  }

  #choose(
    group: GroupInHand,
    tried: Map<Replica, unknown>,
  ): Replica | undefined {
    const usable = this.#replicas.filter(
      (replica) => !replica.absence() && !tried.has(replica),
    );
    if (group.home && usable.includes(group.home)) return group.home;
    const first = this.#turn++ % Math.max(usable.length, 1);
    const inTurn = [...usable.slice(first), ...usable.slice(0, first)];
    const [chosen] = inTurn.sort((a, b) => a.load - b.load);
    // One reply's fault is no reason for the others to leave their cache.
    const stays = group.home && isTrouble(tried.get(group.home), "fault");
    if (chosen && !stays) group.home = chosen;
    return chosen;
  }

  #outage(tried: Map<Replica, ServerError>): OutageError {
    const reasons = this.#replicas.slice(0, 3).map((replica) => {
      const error = tried.get(replica) ?? replica.absence();
      return `${replica.server.label}: ${error?.message ?? "it has just come back"}`;
    });
    return new OutageError(`No server can sample (${reasons.join("; ")}).`);
  }
}

interface GroupInHand extends GroupOptions {
  home: Replica | undefined;
}
