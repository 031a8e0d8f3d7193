import { expect, it } from "vitest";
import { LINE, member } from "./messages.ts";
import { eventually } from "./waiting.ts";

export function rosterContract(connect) {
  const learner = { ...member("l", "learner"), address: "127.0.0.1:1" };

  it("lists members from their joining to their leaving", async () => {
    const watcher = connect();
    expect(await watcher.roster.members()).toEqual([]);
    expect(watcher.trouble()).toBeNull();

    const first = await connect().roster.join(learner);
    await connect().roster.join(member("w"));
    await eventually(() => watcher.roster.members()).toEqual([
      learner,
      member("w"),
    ]);

    await first.leave();
    await first.update({ line: LINE });
    await first.leave();
    expect(await watcher.roster.members()).toEqual([member("w")]);
  });

  it("shows a change at once, and shares no object", async () => {
    const { roster } = connect();
    await roster.members();
    const given = structuredClone(learner);
    const membership = await roster.join(given);
    given.address = "changed";
    await membership.update({ line: LINE });
    (await roster.members())[0].id = "changed";
    expect(await connect().roster.members()).toEqual([
      { ...learner, line: LINE },
    ]);

    await membership.update({ line: null });
    expect(await roster.members()).toEqual([learner]);
  });
}
