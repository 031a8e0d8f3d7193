import type { FastifyRequest } from "fastify";
import { Refusal } from "./refusals.ts";

/** The body's media type. A form or a compressed body is refused. */
export function plainBodyType({ headers }: FastifyRequest): string | undefined {
  const type = headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  if (type?.startsWith("multipart/")) {
    throw new Refusal(
      "unsupported-media-type",
      "Send the file itself as the body, not a form: curl --data-binary @FILE.",
    );
  }
  if ((headers["content-encoding"] ?? "identity") !== "identity") {
    throw new Refusal(
      "unsupported-media-type",
      "Send the body as it is, with no Content-Encoding.",
    );
  }
  return type;
}
