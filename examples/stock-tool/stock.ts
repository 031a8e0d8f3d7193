import { defineEnvironment } from "cohort-rl";

/** Each row has its own `stock`, so the answer can only come from the tool. */
export default defineEnvironment({
  tools: [
    {
      name: "count_stock",
      description: "Gives how many of an item the shop has.",
      parameters: {
        type: "object",
        properties: { item: { type: "string" } },
        required: ["item"],
      },
      call({ item }, { row }) {
        const stock = new Map(Object.entries(Object(row.stock)));
        const items = [...stock.keys()].join(", ");
        return stock.get(String(item)) ?? `The items are: ${items}.`;
      },
    },
  ],
});
