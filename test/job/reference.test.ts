import { join } from "node:path";
import { expect, test } from "vitest";
import { listOptions, type Option } from "../../lib/job/options.ts";
import { packageRoot } from "../../lib/package.ts";

const OPENING = `# Job options

Every option of a [job](../first-job.md), from its schema. A row that starts with types in brackets holds for those types alone.
\`data.eval\`, \`sft.data\` and each of a mixture's \`sources\` take the options of \`data.train\`, and \`sft.optimizer\` those of
\`optimizer\`.
`;

/** Each table's heading, and the first of its options. */
const TABLES = {
  "model.name": "[Model](models.md) and [memory](memory.md)",
  "data.train": "[Data](../data.md)",
  rewards: "[Rewards](../rewards.md)",
  environment: "[Environment](../rewards.md)",
  "sampling.temperature": "[Sampling](training.md)",
  "eval.limit": "[Evaluation](training.md)",
  steps: "[Batches, advantages and losses](../algorithms.md)",
  lora: "[Weights and optimisers](training.md)",
  seed: "Running",
};

/** Defaults that are not one value, by the start of the option's path. */
const IN_WORDS: [RegExp, string][] = [
  [/^(model\.name|data\.train)$/, "required"],
  [/^rewards$/, "`[number]`"],
  [/^rewards\.name$/, "its type, function or file"],
  [/^environment$/, "`null`"],
  [/^advantages$/, "`grpo`"],
  [/^loss$/, "`dapo`"],
  [/^(sft\.)?optimizer$/, "`adamw`"],
  [/^engine\./, "from the machine"],
];

const REPEATS =
  /^(data\.eval|sft\.(data|optimizer))\.|\.sources\.(?!weight)|^data\.train\.fields\./;

function cellsOf({ path, schema }: Option) {
  const values = schema.enum ?? (schema.const ? [schema.const] : undefined);
  const name = values ? `${path}: ${values.join(" \\| ")}` : path;
  const value = JSON.stringify(schema.default)?.replaceAll('"', "");
  const words = IN_WORDS.find(([pattern]) => pattern.test(path))?.[1];
  return `| \`${name}\` | ${words ?? (value ? `\`${value}\`` : "")} |`;
}

// After a change to the schema, `npx vitest run test/job/reference -u` rewrites the page.
test("docs/reference/job.md lists every option with the schema's default and description", async () => {
  const options = listOptions();
  const isSection = ({ path }: Option) =>
    options.some((other) => other.path.startsWith(`${path}.`));
  const listed = options.filter(
    (option) => option.schema.description || !isSection(option),
  );
  expect(listed.filter(({ schema }) => !schema.description)).toEqual([]);

  // A union's members share a row where they agree.
  const rows = new Map<string, Option[]>();
  for (const option of listed.filter(({ path }) => !REPEATS.test(path))) {
    const key = cellsOf(option) + option.schema.description;
    const same = rows.get(key) ?? [];
    rows.delete(key);
    rows.set(key, [...same, option]);
  }
  const lines = [...rows.values()].flatMap((same) => {
    const [{ path, schema, member }] = same;
    const types = new Set(same.map(({ member }) => member?.type));
    const all = member?.among ?? [];
    const others = all.filter((type) => !types.has(type));
    const few = types.size <= others.length;
    const which = few ? [...types].join(", ") : `all but ${others.join(", ")}`;
    const only =
      others.length > 0 && !path.endsWith(".type") ? `(${which}) ` : "";
    const heading = TABLES[path]
      ? [
          `\n## ${TABLES[path]}\n`,
          "| Option | Default | Meaning |",
          "|---|---|---|",
        ]
      : [];
    return [...heading, `${cellsOf(same[0])} ${only}${schema.description} |`];
  });
  await expect(`${OPENING}${lines.join("\n")}\n`).toMatchFileSnapshot(
    join(packageRoot, "docs/reference/job.md"),
  );
});
