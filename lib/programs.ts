import { delimiter, join } from "node:path";

/** The places where PATH would have a program, in the order that a shell tries. */
export function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name));
}
