/**
 * Keeps one server at a line's current version. Workers can use a server only if it
 * has the version that they ask for, and it is given none until it has passed the
 * check. So one that joins late or restarts needs no message to anyone.
 */

import { InputError, messageOf } from "../errors.ts";
import type { Check } from "./check.ts";
import { type Connection, isTrouble, ServerError } from "./connection.ts";
import type { Holding, HoldingParts } from "./holdings.ts";
import { subjectOf } from "./subject.ts";

export interface KeeperParts extends HoldingParts {
  check: Check;
  /** The version to load, and those that may stay. */
  wanted(): { current: string | null; kept: Set<string> };
  notify(message: string): void;
}

/** A server that has failed the check is left alone this long, unless it restarts. */
const REFUSED_MS = 30_000;
/** And one that has failed a load this long. */
const FAILED_MS = 3000;

export class Keeper {
  readonly server: Connection;
  readonly holding: Holding;
  /** Why it is not serving, or null. */
  trouble: unknown = null;
  readonly #parts: KeeperParts;
  #checked = false;
  /** Unlike `trouble`, it clears as soon as the server answers, before any load. */
  #away = false;
  #closed = false;
  #refusedUntil = 0;
  #turn: Promise<unknown> = Promise.resolve();
  #next: Promise<boolean> | undefined;

  constructor(parts: KeeperParts, server: Connection, holding: Holding) {
    this.#parts = parts;
    this.server = server;
    this.holding = holding;
  }

  get serving(): boolean {
    return this.#checked && this.trouble === null;
  }

  /** Whether it now has what is wanted. Never rejects. Calls go in turn. */
  sync(): Promise<boolean> {
    this.#next ??= this.#turn.then(() => {
      this.#next = undefined;
      return this.#sync().then(
        (synced) => synced && this.#report(null),
        (error) => this.#report(error),
      );
    });
    this.#turn = this.#next;
    return this.#next;
  }

  /** Whether the server was left as it was found. Never rejects. */
  async close(): Promise<boolean> {
    this.#closed = true;
    if (!this.#away) {
      await this.#turn;
      await this.holding.vacate().catch(() => {});
    }
    return this.holding.inUse.size === 0;
  }

  async #sync(): Promise<boolean> {
    const { holding, server } = this;
    if (!(await holding.intact())) this.#checked = false;
    if (this.#closed) return false;
    this.#away = false;
    if (!this.#checked) {
      if (performance.now() < this.#refusedUntil) return false;
      try {
        const subject = await subjectOf(this.#parts, server, holding);
        await this.#parts.check.examine(subject);
      } catch (error) {
        if (error instanceof InputError) {
          this.#refusedUntil = performance.now() + REFUSED_MS;
          await holding.vacate().catch(() => {});
        }
        throw error;
      }
      this.#checked = true;
    }
    const { current } = this.#parts.wanted();
    if (current !== null) await holding.load(current);
    await holding.keepOnly(this.#parts.wanted().kept);
    return true;
  }

  #report(trouble: unknown): boolean {
    const { notify, dialect, signal } = this.#parts;
    const who = `${dialect.name}, as ${this.server.label},`;
    const before = this.trouble;
    this.trouble = trouble;
    this.#away = isTrouble(trouble, "away");
    if (this.#away) {
      // It may come back as another server, even before it was given anything.
      if (this.holding.inUse.size === 0) this.#checked = false;
      this.#refusedUntil = 0;
    } else if (trouble instanceof ServerError) {
      this.#refusedUntil = performance.now() + FAILED_MS;
    }
    if (signal.aborted || kindOf(before) === kindOf(trouble)) return !trouble;
    if (trouble === null) notify(`${who} is now sampling for this job.`);
    else if (trouble instanceof InputError) notify(trouble.message);
    else notify(`${who} is left out for now: ${messageOf(trouble)}.`);
    return !trouble;
  }
}

/** Each kind of trouble is told once, however its words vary. */
function kindOf(trouble: unknown): string {
  if (trouble === null) return "none";
  if (isTrouble(trouble, "away")) return "away";
  return trouble instanceof InputError ? "refused" : "failed";
}
