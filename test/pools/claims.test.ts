import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { OutageError } from "../../lib/errors.ts";
import { Claim, LAPSE_MS } from "../../lib/pools/claims.ts";
import { newPrefix } from "../../lib/pools/names.ts";
import { Shelf } from "../../lib/pools/shelf.ts";
import { scratch } from "./servers.ts";

/** `waits` counts the times that it has looked, and found the pool taken. */
function ask(folder, owner, sole, epoch = 1) {
  const stop = new AbortController();
  const asking = { waits: 0, stop, prefix: newPrefix(), claim: undefined };
  const me = { prefix: asking.prefix, owner, epoch, sole };
  asking.claim = Claim.take(folder, me, stop.signal, () => asking.waits++);
  return asking;
}
const waitsAgain = (one) => {
  const { waits } = one;
  return vi.waitUntil(() => one.waits > waits, 60_000);
};
const age = (path, ms) =>
  utimesSync(path, new Date(), new Date(Date.now() - ms));

test("adapters share a pool, all weights have it alone, and turns go in order", async () => {
  const folder = scratch();
  const sharing = await Promise.all(
    ["a", "b"].map((owner) => ask(folder, owner, false).claim),
  );
  const sole = ask(folder, "c", true);
  const last = ask(folder, "d", false);
  sharing[0].release();
  await Promise.all([sole, last].map(waitsAgain));
  sharing[1].release();
  const held = await sole.claim;
  await waitsAgain(last);
  held.release();
  await last.claim;
});

test("a later epoch, and anyone after a lapse, takes a claim from its holder", async () => {
  const folder = scratch();
  const first = await ask(folder, "job", true, 1).claim;
  const second = await ask(folder, "job", true, 2).claim;
  expect(() => first.renew()).toThrow(OutageError);

  const zombie = ask(folder, "job", true, 1);
  await waitsAgain(zombie);
  zombie.stop.abort(new Error("Its lease has gone."));
  await expect(zombie.claim).rejects.toThrow("Its lease has gone.");

  const [name, ...others] = readdirSync(join(folder, "claims-v1"));
  expect(others).toEqual([]);
  age(join(folder, "claims-v1", name), LAPSE_MS + 1000);
  await ask(folder, "other", true).claim;
  expect(() => second.renew()).toThrow(OutageError);
});

test("a sweep clears only what was abandoned long ago", async () => {
  const folder = scratch();
  const live = ask(folder, "job", false);
  await live.claim;
  const [recent, old] = [newPrefix(), newPrefix()];
  const [shelf] = [live.prefix, recent, old, "notes"].map(
    (prefix) => new Shelf({ folder, serverFolder: folder }, prefix),
  );
  for (const name of [live.prefix, old, "notes"])
    age(join(folder, name), 2 * 3_600_000);
  await shelf.sweep();
  expect(new Set(readdirSync(folder))).toEqual(
    new Set(["claims-v1", live.prefix, recent, "notes"]),
  );
});
