import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder for one test, with a space in its path. Objects are written as JSON. */
export function scratch(files: Record<string, unknown> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "cohort test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content));
  }
  return folder;
}
