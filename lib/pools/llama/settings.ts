/** What the operator may say of a llama.cpp pool. */

import { z } from "zod";

/** These would change the weights, the socket, or what a log-prob means. */
const RESERVED =
  /^(-(m|mu|md|hf\w*|dr|c|np|n|l|j|r|bs)|--(model|hf-|docker|lora|control-vector|spec-|draft|host|port|api-|ssl-|ctx-size|parallel|(n-)?predict|logit-bias|grammar|json-schema|reverse-prompt|backend-sampling)[\w-]*)$/;

export const llamaSettings = {
  type: z.literal("llama.cpp"),
  /** A path, or a name on the PATH. */
  program: z.string().min(1).default("llama-server"),
  /** The server's slots: the most replies in its batch. */
  concurrency: z.int().min(1).max(256).default(32),
  /** The most tokens in its cache. By default, a share of the free memory. */
  cacheTokens: z.int().min(1).optional(),
  /** By default, the worker's. */
  threads: z.int().min(1).optional(),
  /** Of the weights. 16 bits would round away small updates to all weights. */
  dtype: z.enum(["float32", "bfloat16", "float16"]).default("float32"),
  /** More flags, such as `--gpu-layers`. */
  args: z
    .array(z.union([z.string(), z.number().transform(String)]))
    .superRefine((args, context) => {
      const flag = args.find((arg) => RESERVED.test(arg.replaceAll("_", "-")));
      if (flag === undefined) return;
      const message = `may not hold ${flag}: Cohort sets the model, the address, the slots and the sampling itself.`;
      context.addIssue({ code: "custom", message });
    })
    .default([]),
};

export type LlamaSettings = z.output<z.ZodObject<typeof llamaSettings>>;
