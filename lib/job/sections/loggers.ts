/** Where a run's metrics go, besides its folder. */

import { z } from "zod";
import { orShort, text } from "./forms.ts";
import { server } from "./servers.ts";

/** The name in the servers file that is used when a job gives no server. */
export const WANDB_SERVER = "wandb";

/** `true` is a logger with its defaults, and `false` is none. */
export function expandSwitch(value: unknown): unknown {
  if (typeof value !== "boolean") return value;
  return value ? {} : null;
}

/** `wandb: sums` is `wandb: { project: sums }`. */
export function expandWandb(value: unknown): unknown {
  return typeof value === "string" ? { project: value } : expandSwitch(value);
}

const tensorboard = z.strictObject({
  groups: z
    .boolean()
    .default(false)
    .describe("Also each group's rewards, advantages and loss terms."),
  replies: z
    .boolean()
    .default(false)
    .describe("Also each training reply's or episode's rewards and turns."),
});

/** It becomes a part of a URL's path. */
const pathPart = text
  .max(128)
  .refine(
    (name) => !/[/\\#?%:]|^\.+$/.test(name),
    "must be a name without / \\ # ? % or :.",
  );

const wandb = z.strictObject({
  project: pathPart.default("cohort").describe("The project of the run."),
  entity: pathPart
    .nullable()
    .default(null)
    .describe("A user or a team. Null is the key's default."),
  name: text
    .max(200)
    .nullable()
    .default(null)
    .describe("The run's name. Null is the job's name, or else its folder's."),
  group: text
    .max(128)
    .nullable()
    .default(null)
    .describe("Runs of one group are shown together."),
  tags: z.array(text.max(64)).max(64).default([]).describe("The run's tags."),
  server: server
    .nullable()
    .default(null)
    .describe(
      "Null is the registered server `wandb`, or else, outside a cluster, WANDB_BASE_URL or W&B's own.",
    ),
});

export const loggerOptions = {
  loggers: z
    .strictObject({
      tensorboard: orShort<z.ZodNullable<typeof tensorboard>, boolean>(
        expandSwitch,
        tensorboard.nullable(),
      )
        .default(null)
        .describe("Write event files to `tensorboard/` in the run folder."),
      wandb: orShort<z.ZodNullable<typeof wandb>, string | boolean>(
        expandWandb,
        wandb.nullable(),
      )
        .default(null)
        .describe("Log to Weights & Biases. Text is the project's name."),
    })
    .prefault({}),
};

export type TensorBoardOptions = z.output<typeof tensorboard>;
export type WandbOptions = z.output<typeof wandb>;
