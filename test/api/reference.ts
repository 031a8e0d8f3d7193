/** The OpenAPI document as a page of Markdown. */

import { PROBLEMS } from "../../lib/api/problems.ts";

const OPENING = `# REST reference

\`npm run reference\` writes this page from the OpenAPI 3.1 document, which an API serves at \`/v1/openapi.json\` and shows at \`/v1/docs\`.
Every route but the two probes takes \`Authorization: Bearer TOKEN\`, if the API has tokens.`;

/** These are the job's options, which have a page of their own. */
const JOBS = ["Job", "JobInput"];

export function referencePage({ info, tags, paths, components }) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      title: `${method.toUpperCase()} ${path}`,
      ...operation,
    })),
  );
  const guarded = routes.filter(({ security }) => !security);
  const usual = codesOf(guarded[0]).filter((code) =>
    guarded.every((route) => codesOf(route).includes(code)),
  );
  const tagged = (name) => routes.filter(({ tags }) => tags.includes(name));
  const blocks = [
    OPENING,
    info.description,
    table(
      ["Route", "Does"],
      tags
        .flatMap(({ name }) => tagged(name))
        .map(({ title, summary }) => [link(`\`${title}\``, title), summary]),
    ),
    ...tags.flatMap(({ name }) => [
      `## ${name} routes`,
      ...tagged(name).flatMap((route) => routeBlocks(route, usual)),
    ]),
    "## Errors",
    `An error is a ${link("Problem")}. Go by its \`code\`, which never changes its meaning or status. Any route may answer ${list(usual)}.`,
    table(
      ["Status", "Code", "Meaning"],
      Object.entries(PROBLEMS).map(([code, { status, title }]) => [
        status,
        `\`${code}\``,
        title,
      ]),
    ),
    "## Schemas",
    "A name that ends in `?` may be absent.",
    ...Object.entries(components.schemas)
      .filter(([name]) => !JOBS.includes(name))
      .flatMap(([name, schema]) => [`### ${name}`, ...schemaBlocks(schema)]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function routeBlocks(route, usual) {
  const { title, summary, description = "", parameters = [] } = route;
  const named = parameters.filter(
    (one) => one.in !== "path" || one.description,
  );
  const replies = Object.entries(route.responses)
    .filter(([status]) => status < "400")
    .map(([status, reply]) => `- ${status}: ${contentOf(reply)}`);
  const body = route.requestBody;
  const fields = body?.content["application/json"]?.schema;
  const codes = codesOf(route).filter((code) => !usual.includes(code));
  return [
    `### ${title}`,
    `${summary.replace(/(?<!\?)$/, ".")} ${description}`.trim(),
    named.length > 0 &&
      table(
        ["Parameter", "In", "Type", "Meaning"],
        named.map(({ name, schema, description, ...rest }) => [
          `\`${name}\``,
          rest.in,
          typeOf(schema),
          meaningOf({ description, ...schema }),
        ]),
      ),
    [
      body && `- Body: ${contentOf(body)}`,
      ...replies,
      codes.length > 0 && `- [Errors](#errors): ${list(codes)}`,
    ]
      .filter(Boolean)
      .join("\n"),
    ...(fields?.properties ? schemaBlocks(fields) : []),
  ];
}

function contentOf({ content = {}, description = "" }) {
  const forms = Object.entries(content).map(([type, { schema }]) => {
    if (!schema.$ref) return `\`${type}\``;
    return type.endsWith("/json") ? typeOf(schema) : `the same as \`${type}\``;
  });
  if (forms.length === 0) return description;
  // A status's own name says nothing more.
  const more = description.endsWith(".") ? `. ${description}` : "";
  return forms.join(" or ") + more;
}

function codesOf({ responses }) {
  return Object.entries(responses)
    .filter(([status]) => status >= "400")
    .flatMap(([, { description }]) => description.match(/(?<=^`)[a-z-]+/gm));
}

function schemaBlocks(schema) {
  if (schema.oneOf) {
    const rows = schema.oneOf.map((member) => [
      typeOf(member.properties.type),
      fieldsOf(member)
        .slice(1)
        .map(([name, type]) => `${name} (${type})`)
        .join(", "),
      member.description ?? "",
    ]);
    return [table(["`type`", "Fields", "Meaning"], rows)];
  }
  const rows = fieldsOf(schema);
  if (rows.some(([, , meaning]) => meaning)) {
    return [table(["Field", "Type", "Meaning"], rows)];
  }
  const byType = new Map();
  for (const [name, type] of rows) {
    byType.set(type, [...(byType.get(type) ?? []), name]);
  }
  const grouped = [...byType].map(([type, names]) => [names.join(", "), type]);
  return [table(["Fields", "Type"], grouped)];
}

/** With those of the objects inside it that have no name of their own. */
function fieldsOf(schema, prefix = "") {
  const { anyOf = [], items, additionalProperties: values } = schema;
  const own = Object.entries(schema.properties ?? {}).flatMap(
    ([key, field]) => {
      const name = prefix ? `${prefix}.${key}` : key;
      const mark = schema.required?.includes(key) ? "" : "?";
      const row = [`\`${name}${mark}\``, typeOf(field), meaningOf(field)];
      return [row, ...fieldsOf(field, name)];
    },
  );
  return [
    ...own,
    ...anyOf.flatMap((one) => fieldsOf(one, prefix)),
    ...(items ? fieldsOf(items, `${prefix}[]`) : []),
    ...(values ? fieldsOf(values, `${prefix}.*`) : []),
  ];
}

function typeOf(schema) {
  const { $ref, anyOf, items, additionalProperties: values, type } = schema;
  const name = $ref?.split("/").at(-1);
  if (name) return JOBS.includes(name) ? `[${name}](job.md)` : link(name);
  const choices = schema.enum ?? ("const" in schema ? [schema.const] : null);
  if (choices) return choices.map((one) => `\`${one}\``).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  if (items?.$ref || items?.type || items?.anyOf)
    return `list of ${inner(items)}`;
  if (values?.type || values?.anyOf) return `map of ${inner(values)}`;
  if (schema.format === "date-time") return "time";
  return [type ?? "any"].flat().join(" or ").replace("array", "list");
}

function inner(schema) {
  const type = typeOf(schema);
  return type.includes(" or ") ? `(${type})` : type;
}

function meaningOf({ description, anyOf, ...schema }) {
  const { minimum, maximum } = anyOf?.[0] ?? schema;
  const bounded = minimum !== undefined && maximum < Number.MAX_SAFE_INTEGER;
  return [
    description,
    bounded && `From ${minimum} to ${maximum}.`,
    "default" in schema && `The default is \`${schema.default}\`.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function link(text, heading = text) {
  const anchor = heading.toLowerCase().replace(/[^\w -]/g, "");
  return `[${text}](#${anchor.replaceAll(" ", "-")})`;
}

function list(codes) {
  return codes.map((code) => `\`${code}\``).join(", ");
}

function table(head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const rule = `|${"---|".repeat(head.length)}`;
  return [line(head), rule, ...rows.map(line)].join("\n");
}
