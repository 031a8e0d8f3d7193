import { expect, it, vi } from "vitest";
import { run } from "../../cli/train.ts";
import { OutageError } from "../../lib/errors.ts";

const events = vi.hoisted(() => []);
vi.mock("../../cli/local/train.ts", () => ({
  async trainJob(_job, _source, { onEvent }) {
    for (const event of events) onEvent(event);
    throw new OutageError("The disk is full.");
  },
}));
vi.mock("../../cli/terminal/watch.ts", () => ({
  watched: (work) => work({ onEvent() {} }),
}));

it("a run that stops in SFT says which of its steps is saved", async () => {
  const sft = (step) => ({ type: "sft", metrics: { step } });
  events.push(
    { type: "start", folder: "run", step: 0 },
    sft(1),
    sft(2),
    { type: "checkpoint", step: 0 },
    sft(3),
  );
  await expect(run("quickstart", {})).rejects.toThrow(
    /full.\nSFT step 2 is saved. To go on/,
  );
});
