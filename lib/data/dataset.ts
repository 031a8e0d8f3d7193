/** A job's rows, all read and checked before the first step. */

import { createHash } from "node:crypto";
import { InputError } from "../errors.ts";
import { hasHeldOut } from "../job/consistency.ts";
import type { Job } from "../job/schema.ts";
import { deriveSeed } from "../random.ts";
import { findField, NO_FIELDS } from "./columns.ts";
import type { Split } from "./define.ts";
import type { Revisions } from "./hub/set.ts";
import { goldText } from "./layouts.ts";
import { textBytes } from "./messages.ts";
import { type Following, forEachRow, Pace } from "./pace.ts";
import { EMPTY, first, holdOut, type Pool, where } from "./pool.ts";
import { type Reading, readSource } from "./reading.ts";
import { type Rows, rowAt } from "./rows.ts";

/** A split that the job does not use is empty. */
export interface Dataset extends Record<Split, Rows> {
  /** SHA-256 of the rows' contents, however and wherever they were saved. */
  hash: string;
  /** The most bytes of text in a row of each split. */
  longest: Record<Split, number>;
  revisions: Revisions;
}

export interface LoadOptions extends Following {
  /** Those of an earlier sitting, which the Hub's sets are read at again. */
  revisions?: Revisions;
  onNotice?(message: string): void;
  /** Reads no more than evaluation needs. */
  heldOutOnly?: boolean;
}

const SPLITS = ["train", "eval", "sft"] as const;

export async function loadData(
  job: Job,
  options: LoadOptions = {},
): Promise<Dataset> {
  const revisions = { ...options.revisions };
  const pools = await loadPools(job, { ...options, revisions });
  const hash = createHash("sha256");
  const longest = { train: 0, eval: 0, sft: 0 };
  for (const split of SPLITS) {
    if (split === "sft" && !job.sft) continue;
    hash.update(split);
    const pace = new Pace("Hashing the rows", options);
    await forEachRow(pools[split].rows, pace, ({ messages, columns }) => {
      // A gold that has no column of its own is in `columns` all the same.
      const gold = goldText(findField(columns, "gold", job.data.fields)?.value);
      hash.update(JSON.stringify([messages, gold, columns]));
      longest[split] = Math.max(longest[split], textBytes(messages));
    });
  }
  // They are hashed even for SFT alone, since a resume may add steps to it.
  const unused = job.steps === 0 && !setsLengths(job);
  return {
    train: unused ? [] : pools.train.rows,
    eval: pools.eval.rows,
    sft: pools.sft.rows,
    hash: hash.digest("hex"),
    longest: unused ? { ...longest, train: 0 } : longest,
    revisions,
  };
}

/** The rows of one source, as the job would check them. */
export async function loadSplit(
  job: Job,
  split: Split,
  following: Following = {},
): Promise<Rows> {
  const limits = { train: job.data.limit, eval: job.eval.limit, sft: null };
  return (await read(job, split, { ...following, limit: limits[split] })).rows;
}

async function loadPools(
  job: Job,
  options: LoadOptions,
): Promise<Record<Split, Pool>> {
  const { data } = job;
  const splitting = data.eval === null && hasHeldOut(job);
  if (!splitting && hasHeldOut({ ...job, data: { ...data, eval: null } })) {
    options.onNotice?.("data.heldOut is not used, because data.eval is set.");
  }
  const { train: whole, eval: split } = splitting
    ? splitOff(await read(job, "train", options), data.heldOut, job.seed)
    : {
        train: null,
        eval: await read(job, "eval", { ...options, limit: job.eval.limit }),
      };
  const heldOut = first(split, job.eval.limit);

  const keys = new Set((splitting ? split : heldOut).keys);
  const apart = async (split: Split, limit: number | null): Promise<Pool> => {
    // Two draws from one generator meet by chance, which nobody intends.
    const made = [sourceOf(job, split), data.eval].every(
      (source) => source?.type === "generator",
    );
    const drops = made || splitting || data.overlap === "drop";
    const exclude = drops ? keys : undefined;
    const pool = await read(job, split, { ...options, limit, exclude });
    const isUsed = split === "sft" || job.steps !== 0;
    const shared =
      isUsed && keys.size > 0 ? where(pool, (key) => keys.has(key)) : EMPTY;
    if (shared.rows.length > 0) {
      options.onNotice?.(overlapNotice(shared, heldOut, split));
    }
    return pool;
  };
  const train =
    options.heldOutOnly && !setsLengths(job)
      ? EMPTY
      : first(whole ?? (await apart("train", data.limit)), data.limit);
  const sft = options.heldOutOnly ? EMPTY : await apart("sft", null);
  return { train, eval: heldOut, sft };
}

/** Whether the training prompts' lengths set a limit for other prompts too. */
function setsLengths({ data, eval: { showcase } }: Job): boolean {
  return data.maxPromptTokens === null
    ? data.tooLong === "shorten-replies" && showcase.prompts.length > 0
    : typeof data.maxPromptTokens === "object";
}

function sourceOf(job: Job, split: Split): Job["data"]["eval"] {
  return split === "sft" ? (job.sft?.data ?? null) : job.data[split];
}

async function read(
  job: Job,
  split: Split,
  options: LoadOptions & Pick<Reading, "limit" | "exclude">,
): Promise<Pool> {
  const source = sourceOf(job, split);
  if (source === null) return EMPTY;
  const { environment } = job;
  const played = !!environment && (!environment.evalOnly || split === "eval");
  // The built-in tools start from a row's prompt. Other environments may make one.
  const prompts = played && ["module", "recipe"].includes(environment.type);
  const supervised = split === "sft";
  // For SFT alone, no reward sees a training row unless some are split off.
  const idle =
    split === "train" &&
    job.steps === 0 &&
    (job.data.eval !== null || !hasHeldOut(job));
  return readSource(source, {
    revisions: {},
    onNotice: () => {},
    ...options,
    split,
    option: supervised ? "sft.data" : `data.${split}`,
    seed: job.seed,
    system: job.data.system,
    fields: supervised
      ? { ...NO_FIELDS, reply: job.data.fields.reply }
      : job.data.fields,
    needs: supervised ? "example" : prompts || idle ? "nothing" : "prompt",
    // With `evalOnly`, the environment alone scores the held-out rows.
    rewards:
      supervised || idle || (played && environment.evalOnly) ? [] : job.rewards,
  });
}

/** A share is rounded, but never down to no rows. */
export function splitOff(
  pool: Pool,
  { share, rows, seed }: Job["data"]["heldOut"],
  jobSeed: number,
): { train: Pool; eval: Pool } {
  const size = (prompts: number): number => {
    const wanted = rows ?? Math.max(1, Math.round(share * prompts));
    if (wanted < prompts) return wanted;
    throw new InputError(
      `Holding out ${wanted} of ${prompts} distinct prompts would leave none to train on. Hold out fewer.`,
    );
  };
  return holdOut(pool, size, deriveSeed(seed ?? jobSeed, "held-out"));
}

function overlapNotice(shared: Pool, heldOut: Pool, split: Split): string {
  const keys = new Set(shared.keys);
  const seen = where(heldOut, (key) => keys.has(key));
  const twin = where(shared, (key) => key === rowAt(seen.keys, 0));
  const kind = split === "sft" ? "SFT" : "training";
  return `${seen.rows.length} of ${heldOut.rows.length} held-out prompts are also ${kind} prompts, so evaluation will flatter the model. One is ${rowAt(seen.rows, 0).place}, which is also ${rowAt(twin.rows, 0).place}. Set data.overlap: drop to leave them out of ${kind}.`;
}
