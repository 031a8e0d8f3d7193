/** How a job names a server: an endpoint, a judge or a teacher. */

import { z } from "zod";
import { orShort, text } from "./forms.ts";

/** A URL is stored with the job and shown in errors, so it may hold no secret. */
const SECRET_PARAMETER = /key|token|secret|passw|auth|^sig(nature)?$|^code$/i;

function faultOf(url: string): string | null {
  const parsed = URL.canParse(url) ? new URL(url) : null;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    return "must be a URL that starts with http:// or https://.";
  }
  const names = [...parsed.searchParams.keys()];
  const secret = names.some((name) => SECRET_PARAMETER.test(name));
  return secret || parsed.username || parsed.password
    ? "must not hold a password or a key. Put that in an environment variable, and name it in keyVariable."
    : null;
}

export const serverUrl = text.superRefine((url, context) => {
  const message = faultOf(url);
  if (message) context.addIssue({ code: "custom", message });
});

/** Its message does not quote the value, which may be the key itself. */
export const variableName = text.refine(
  (name) => /^[A-Z_][A-Z0-9_]*$/.test(name),
  "must be the name of an environment variable, in capitals, and not the key itself.",
);

function expandServer(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return /[:/]/.test(value) ? { url: value } : { name: value };
}

export const server = orShort(
  expandServer,
  z
    .strictObject({
      name: text.optional().describe("A server of the servers file."),
      url: serverUrl.optional().describe("Any server. Not on a cluster."),
      keyVariable: variableName
        .optional()
        .describe("The environment variable that holds the key for `url`."),
    })
    .refine(
      ({ name, url, keyVariable }) =>
        name === undefined
          ? url !== undefined
          : url === undefined && keyVariable === undefined,
      "must have either a name, or a url with an optional keyVariable.",
    ),
);

export type ServerReference = z.output<typeof server>;
