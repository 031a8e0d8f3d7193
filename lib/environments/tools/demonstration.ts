/**
 * A supervised row that uses tools, in TRL's layout, as an episode would show it.
 * A template that knows no tools would drop the calls and teach an empty reply.
 */

import { z } from "zod";
import type { Row } from "../../data/rows.ts";
import { InputError } from "../../errors.ts";
import { jsonIn } from "../../json.ts";
import type { Message } from "../../model/tokenizer.ts";
import type { Offer, ToolFormat, WrittenCall } from "./formats.ts";

/** Tables and Parquet files hold nested values as JSON text, as OpenAI does arguments. */
function parsed(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const json = jsonIn(value || "null");
  return json === undefined ? value : json;
}

const mapping = z.preprocess(parsed, z.record(z.string(), z.unknown()));

/** With or without OpenAI's wrapping. */
function functions<Inner>(
  inner: z.ZodType<Inner>,
): z.ZodType<{ type: "function"; function: Inner }[] | null | undefined> {
  const wrapped = z.object({ function: inner }).transform((it) => it.function);
  const entry = z
    .preprocess(parsed, z.union([wrapped, inner]))
    .transform((it) => ({ type: "function" as const, function: it }));
  return z.preprocess(parsed, z.array(entry).nullish());
}

const toolsSchema = functions(
  z.object({
    name: z.string(),
    description: z.string().default(""),
    parameters: mapping.default({}),
  }),
);
const callsSchema = functions(
  z.object({ name: z.string(), arguments: mapping.default({}) }),
);

export function demonstrationOf(
  { messages, columns }: Pick<Row, "messages" | "columns">,
  format: ToolFormat,
): Offer {
  const listed = toolsSchema.safeParse(columns.tools);
  const usesTools = messages.some(
    ({ role, tool_calls }) => role === "tool" || tool_calls?.length,
  );
  // Without a call, a column of that name may be anything.
  if (!usesTools && !listed.data?.length) return { messages };
  if (!listed.success) {
    throw new InputError(
      "tools must be a list of { name, description, parameters }.",
    );
  }
  const shown = runsOf(messages).flatMap((run) => {
    const [first] = run;
    if (first.role === "tool") {
      return format.results(run.map(({ content }) => content));
    }
    return first.tool_calls?.length
      ? format.calls(first, callsOf(first))
      : first;
  });
  return listed.data?.length
    ? format.offer(shown, listed.data)
    : { messages: shown };
}

function callsOf({ tool_calls }: Message): WrittenCall[] {
  const { data } = callsSchema.safeParse(tool_calls);
  if (data) return data;
  throw new InputError(
    "tool_calls must be a list of { name, arguments }, whose arguments are a JSON object.",
  );
}

/** Each message alone, but for the results of one reply's calls. */
function runsOf(messages: Message[]): [Message, ...Message[]][] {
  const runs: [Message, ...Message[]][] = [];
  for (const message of messages) {
    const run = runs.at(-1);
    if (message.role === "tool" && run?.[0].role === "tool") run.push(message);
    else runs.push([message]);
  }
  return runs;
}
