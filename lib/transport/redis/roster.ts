/** Members write their own record at each beat, so it outlasts a wipe. */

import type { Member, Membership, Roster } from "../transport.ts";
import type { Context } from "./context.ts";
import { decodeMember } from "./wire.ts";

export class RedisRoster implements Roster {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  async join(member: Member): Promise<Membership> {
    const { link, keyspace, open } = this.#context;
    const record = structuredClone(member);
    const { id, service } = record;
    const keep = async (): Promise<void> => {
      if (!open.has(listing)) return;
      const json = JSON.stringify(record);
      await keyspace.run("keepMember", id, json, service, link.leaseMs);
    };
    const stopKeeping = link.repeat(keep);
    const listing = {
      async close(): Promise<void> {
        if (!open.delete(listing)) return;
        stopKeeping();
        await link.briefly(() => keyspace.run("dropMember", id));
      },
    };
    open.add(listing);
    await link.briefly(keep);
    return {
      async update(change): Promise<void> {
        Object.assign(record, structuredClone(change));
        await link.briefly(keep);
      },
      leave: listing.close,
    };
  }

  async members(): Promise<Member[]> {
    const { link, keyspace, warn } = this.#context;
    const records = await link.once(() => keyspace.run<string[]>("members"));
    const members = records.flatMap((record) => decodeMember(record) ?? []);
    if (members.length < records.length) {
      warn("Left out a member whose record in Redis cannot be read.");
    }
    // Redis has them by expiry, which changes at each beat.
    return members.sort(
      (a, b) =>
        a.startedAt.localeCompare(b.startedAt) || a.id.localeCompare(b.id),
    );
  }
}
