/** One line's use of a remote pool, from its claim to its last unloading. */

import { setMaxListeners } from "node:events";
import { abortable } from "../abortable.ts";
import {
  InputError,
  isSystemError,
  messageOf,
  OutageError,
} from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import type { BaseModel } from "../model/peft.ts";
import { pause } from "../service/pause.ts";
import { progressTo, type Watch } from "../telemetry/events.ts";
import type { Weights } from "../transport/transport.ts";
import type { Check } from "./check.ts";
import { Claim, type Claimant } from "./claims.ts";
import { Connection, isTrouble } from "./connection.ts";
import { adapterHolding, weightsHolding } from "./holdings.ts";
import { Keeper, type KeeperParts } from "./keeper.ts";
import { baseName, trialName, versionName } from "./names.ts";
import type { RemotePool } from "./pool.ts";
import { Shelf } from "./shelf.ts";
import { writeTrialModel } from "./trial.ts";

interface TenancyParts extends Watch {
  pool: RemotePool;
  claimant: Claimant;
  check: Check;
  model: BaseModel & { folder: string; architecture: Architecture };
}

const POLL_MS = 1000;
/** Once one server has a version, a step waits this long for the others. */
const STRAGGLER_MS = 5000;
/** How long a line that has ended waits for its servers. The next one finishes. */
const UNLOADING_MS = 30_000;
const RESTORING_MS = 300_000;

export class Tenancy {
  readonly #parts: TenancyParts;
  readonly #claim: Claim;
  readonly #shelf: Shelf;
  readonly #keepers: Keeper[];
  /** Ends every call to a server. */
  readonly #over = new AbortController();
  readonly #timer: NodeJS.Timeout;
  /** The versions on the shelf, by name. */
  readonly #shelved = new Map<string, number>();
  #current: string | null = null;
  #oldest = 0;
  #open = false;
  #trial: Promise<void> | undefined;

  /** Waits for the pool. Whoever gets a tenancy must `close` it. */
  static async claim(parts: TenancyParts): Promise<Tenancy> {
    const { pool, claimant, signal, onEvent } = parts;
    const message = `Waiting for ${pool.label}: a job that trains all weights needs it alone.`;
    let waits = 0;
    try {
      const claim = await Claim.take(pool.folder, claimant, signal, () => {
        if (waits++ === 0) onEvent({ type: "notice", message });
      });
      return new Tenancy(parts, claim);
    } catch (error) {
      if (!isSystemError(error)) throw error;
      throw new InputError(
        `Cannot write to the folder of ${pool.label} (${error.code}). The learner must be able to, and the servers to read it.`,
      );
    }
  }

  private constructor(parts: TenancyParts, claim: Claim) {
    const { pool, claimant, check, onEvent } = parts;
    this.#parts = parts;
    this.#claim = claim;
    this.#shelf = new Shelf(pool, claimant.prefix);
    const { signal } = this.#over;
    setMaxListeners(0, signal);
    const shared: KeeperParts = {
      dialect: pool.dialect,
      shelf: this.#shelf,
      check,
      signal,
      fence: () => claim.renew(),
      shelveTrial: (adapter) => (this.#trial ??= this.#shelveTrial(adapter)),
      wanted: () => ({ current: this.#current, kept: this.#kept() }),
      notify: (message) => {
        if (this.#open) onEvent({ type: "notice", message });
      },
    };
    const holding = claimant.sole ? weightsHolding : adapterHolding;
    this.#keepers = pool.servers.map((address) => {
      const server = new Connection(address, signal);
      return new Keeper(shared, server, holding(shared, server));
    });
    this.#timer = setInterval(() => this.#tend(), POLL_MS);
  }

  /** Aborts if the claim is lost. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** Every server that is up must pass the check, and one must be up. */
  async open(): Promise<void> {
    const { pool, claimant, signal, onEvent } = this.#parts;
    progressTo(onEvent)({ task: `Checking ${pool.label}` });
    if (claimant.sole) {
      await this.#shelve(baseName(claimant.prefix), null);
    }
    await abortable(Promise.all(this.#keepers.map((k) => k.sync())), signal);
    const absences = this.#keepers.flatMap(({ server, trouble }) => {
      if (trouble === null) return [];
      const fault = `${server.label}: ${messageOf(trouble)}`;
      if (isTrouble(trouble, "away")) return [fault];
      if (!isTrouble(trouble, "refusal", "fault")) throw trouble;
      throw new InputError(
        `Cannot use ${fault}. Check its URL, type and key in COHORT_SERVERS_FILE.`,
      );
    });
    if (absences.length === this.#keepers.length) {
      throw new OutageError(`No server is up (${absences.join("; ")}).`);
    }
    for (const absence of absences) {
      const message = `Starting without ${absence}. It will join once it is up.`;
      onEvent({ type: "notice", message });
    }
    this.#open = true;
    // Another learner may be sweeping too, and the next one will try again.
    await this.#shelf.sweep().catch(() => {});
  }

  /** Resolves once the servers that are up have it. The others get it later. */
  async publish(version: number, weights: Weights): Promise<void> {
    const { claimant, signal } = this.#parts;
    const name = versionName(claimant.prefix, version);
    if (this.#shelved.has(name)) return;
    await this.#shelve(name, weights);
    this.#shelved.set(name, version);
    this.#current = name;

    const serving = this.#keepers.filter((keeper) => keeper.serving);
    const syncs = serving.map((keeper) => keeper.sync());
    await abortable(allButStragglers(syncs), signal);
  }

  /** No reply is, or will be, sampled from an earlier version. */
  retireBefore(version: number): void {
    this.#oldest = Math.max(this.#oldest, version);
  }

  /** Unless `idle`, a server may yet read an adapter, so its files stay a while. */
  async close(idle: boolean): Promise<void> {
    const { claimant, onEvent } = this.#parts;
    this.#open = false;
    this.#current = null;
    const lost = this.signal.aborted;
    const patience = claimant.sole ? RESTORING_MS : UNLOADING_MS;
    const deadline = setTimeout(() => this.#over.abort(), patience);
    const left = await Promise.all(this.#keepers.map((k) => k.close()));
    clearTimeout(deadline);
    clearInterval(this.#timer);
    this.#over.abort();
    this.#claim.release();
    const clean = left.every(Boolean);
    if (clean && (idle || claimant.sole)) await this.#shelf.clear();
    if (clean || lost || !claimant.sole) return;
    const message = `A server of ${this.#parts.pool.label} may still have this job's weights. The next job there will restore the base model, as a restart would.`;
    onEvent({ type: "notice", message });
  }

  #kept(): Set<string> {
    const kept = [...this.#shelved].filter(([name, version]) =>
      this.#parts.claimant.sole
        ? name === this.#current
        : version >= this.#oldest,
    );
    return new Set(kept.map(([name]) => name));
  }

  #tend(): void {
    try {
      this.#claim.renew();
      this.#shelf.touch();
    } catch (error) {
      this.#over.abort(error);
    }
    if (!this.#open || this.signal.aborted) return;
    const kept = this.#kept();
    for (const name of this.#shelved.keys()) {
      const inUse = this.#keepers.some((k) => k.holding.inUse.has(name));
      if (kept.has(name) || inUse) continue;
      this.#shelved.delete(name);
      // What cannot be deleted now goes with the shelf.
      this.#shelf.remove(name).catch(() => {});
    }
    for (const keeper of this.#keepers) void keeper.sync();
  }

  async #shelve(name: string, weights: Weights): Promise<void> {
    const { pool, model } = this.#parts;
    if (weights && "held" in weights) {
      throw new Error("Weights that an engine holds cannot reach a server.");
    }
    try {
      await (weights && "layers" in weights
        ? this.#shelf.putAdapter(name, weights, model.architecture, model)
        : this.#shelf.putModel(name, weights?.folder ?? model.folder));
    } catch (error) {
      if (!isSystemError(error)) throw error;
      throw new OutageError(
        `Cannot write to the folder of ${pool.label} (${error.code}).`,
      );
    }
  }

  async #shelveTrial(adapter: Adapter | null): Promise<void> {
    const { claimant, model } = this.#parts;
    const name = trialName(claimant.prefix);
    await (adapter
      ? this.#shelve(name, adapter)
      : writeTrialModel(model.folder, await this.#shelf.make(name)));
  }
}

async function allButStragglers(syncs: Promise<boolean>[]): Promise<void> {
  const all = Promise.all(syncs);
  const done = new AbortController();
  await Promise.race([all, ...syncs.map(async (sync) => (await sync) || all)]);
  await Promise.race([all, pause(STRAGGLER_MS, done.signal)]);
  done.abort();
}
