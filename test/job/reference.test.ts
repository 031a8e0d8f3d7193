import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listOptions, type Option } from "../../lib/job/options.ts";
import { packageRoot } from "../../lib/package.ts";

/** Defaults that are not one value, by the start of the option's path. */
const IN_WORDS: [RegExp, string][] = [
  [/^(model\.name|data\.train)$/, "required"],
  [/^rewards$/, "`[number]`"],
  [/^rewards\.name$/, "its type, or its file's name"],
  [/^loss$/, "`dapo`"],
  [/^optimizer$/, "`adamw`"],
  [/^engine\./, "from the machine"],
];

/** Options that the table gives once, under `data.train` or `optimizer`. */
const REPEATS =
  /^(data\.eval|sft\.(data|optimizer))\.|\.sources\.(?!weight)|^data\.train\.fields\./;

function rowOf({ path, schema }: Option) {
  const values = schema.enum ?? (schema.const ? [schema.const] : undefined);
  const name = values ? `${path}: ${values.join(" \\| ")}` : path;
  const value = JSON.stringify(schema.default)?.replaceAll('"', "");
  const words = IN_WORDS.find(([pattern]) => pattern.test(path))?.[1];
  const byDefault = words ?? (value ? `\`${value}\`` : "");
  return `| \`${name}\` | ${byDefault} | ${schema.description} |`;
}

// After a change to the schema, `npx vitest run -u test/job` rewrites the table.
test("docs/jobs.md lists every option with the schema's default and description", async () => {
  const options = listOptions();
  const isSection = ({ path }: Option) =>
    options.some((other) => other.path.startsWith(`${path}.`));
  const listed = options.filter(
    (option) => option.schema.description || !isSection(option),
  );
  expect(listed.filter(({ schema }) => !schema.description)).toEqual([]);

  // A union's members share rows, and each row goes where it was last seen.
  const rows = listed
    .filter(({ path }) => !REPEATS.test(path))
    .map(rowOf)
    .filter((row, index, all) => all.lastIndexOf(row) === index);
  const table = ["| Option | Default | Meaning |", "|---|---|---|", ...rows];
  const file = join(packageRoot, "docs/jobs.md");
  const [before, after] = readFileSync(file, "utf8").split(
    /^\| Option \|.*\n(?:\|.*\n)*/m,
  );
  await expect(`${before}${table.join("\n")}\n${after}`).toMatchFileSnapshot(
    file,
  );
});
