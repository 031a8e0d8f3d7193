import { defineEnvironment } from "cohort-rl";

const FIELDS = ["count", "price", "aisle"];

/** An item's record is drawn for each problem, so only the tool can tell it. */
export default defineEnvironment({
  rewards: ["right", "lookedUp"],
  create({ row, random }) {
    // Three different numbers, in an order that says nothing of their fields.
    const numbers = Array.from({ length: 90 }, (_, index) => 10 + index);
    const draw = <Item>(items: Item[]) =>
      items.splice(Math.floor(random() * items.length), 1)[0];
    const fields = [...FIELDS];
    const record = Object.fromEntries(
      FIELDS.map(() => [draw(fields), draw(numbers)]),
    );
    let lookedUp = 0;

    return {
      tools: [
        {
          name: "look_up",
          description: "Gives an item's record.",
          parameters: {
            type: "object",
            properties: { item: { type: "string" } },
            required: ["item"],
          },
          call({ item }) {
            const names = [item, `${item}s`];
            if (!names.includes(row.item)) return "No such item.";
            lookedUp = 1;
            return record;
          },
        },
      ],
      reset: () => undefined,
      step({ text, finished }) {
        const wanted = String(record[String(row.field)]);
        const right = Number(finished && text.trim() === wanted);
        return { done: true, rewards: { right, lookedUp } };
      },
    };
  },
});
