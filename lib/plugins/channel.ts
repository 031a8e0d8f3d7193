/**
 * How a plug-in's process talks with its parent: a line of JSON for each message,
 * on a socket that is its file descriptor 3. Either side may ask.
 */

import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { isMapping } from "../data/values.ts";
import { jsonIn } from "../json.ts";

export const CHANNEL_FD = 3;

export type Answer<Result = unknown> =
  | { result: Result }
  /** `bystander`: the process was killed for another call, so this may be retried. */
  | { error: string; bystander?: true };

type Envelope =
  { id: number; question: unknown } | { id: number; answer: Answer };

export function send(socket: Socket, envelope: Envelope): void {
  // JSON may hold these as they are, but newer versions of readline end a line there.
  const line = JSON.stringify(envelope)
    .replaceAll("\u2028", "\\u2028")
    .replaceAll("\u2029", "\\u2029");
  socket.write(`${line}\n`);
}

export function listen(
  socket: Socket,
  receive: (envelope: Envelope) => void,
): void {
  // A broken channel means that a process has ended, which is seen elsewhere.
  socket.on("error", () => {});
  createInterface({ input: socket })
    .on("error", () => {})
    .on("line", (line) => {
      // A process that is killed may leave half a line.
      const envelope = jsonIn(line);
      if (isMapping(envelope)) receive(envelope as Envelope);
    });
}
