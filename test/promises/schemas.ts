/** The shapes of JSON Schemas, and of an OpenAPI document. */

import { type Shape, unionOf } from "./shape.ts";

const LIMIT = /^((exclusive)?(min|max)(imum|Length|Items)|pattern)$/i;

/** `resolve` gives the shape that a `$ref` names. */
export function schemaShape(schema, resolve?: (name: string) => Shape): Shape {
  const shapeOf = (inner) => schemaShape(inner, resolve);
  if (schema.$ref) return resolve(schema.$ref.split("/").at(-1));
  const members = (one) => (one.anyOf ?? one.oneOf)?.flatMap(members) ?? [one];
  const choices = members(schema).map((member) =>
    member.$ref ? shapeOf(member) : memberShape(member, shapeOf),
  );
  const shape = unionOf(choices);
  return "default" in schema ? { ...shape, default: schema.default } : shape;
}

function memberShape(schema, shapeOf): Shape {
  const { type = "any", items, prefixItems = [], required = [] } = schema;
  const values = schema.enum ?? ("const" in schema ? [schema.const] : null);
  const limits = Object.entries(schema).filter(
    ([name, limit]) =>
      LIMIT.test(name) && Math.abs(limit) !== Number.MAX_SAFE_INTEGER,
  );
  const inner = {
    ...schema.properties,
    ...prefixItems,
    "[]": items,
    "*": schema.additionalProperties,
    "(content)": schema.contentSchema,
  };
  const parts = Object.entries(inner)
    .filter(([, part]) => typeof part === "object")
    .map(([name, part]) => [
      name,
      { ...shapeOf(part), ...(required.includes(name) && { required: true }) },
    ]);
  return {
    is: values?.map((value) => JSON.stringify(value)) ?? [type].flat(),
    ...(limits.length > 0 && { limits: Object.fromEntries(limits) }),
    ...(parts.length > 0 && { parts: Object.fromEntries(parts) }),
  };
}

/** The schemas named in `apart` are held by another snapshot. */
export function restShape({ paths, components }, apart = []): Shape {
  const resolve = (name: string): Shape =>
    apart.includes(name) ? { is: [name] } : shapeOf(components.schemas[name]);
  const shapeOf = (schema) => schemaShape(schema, resolve);
  const contentOf = ({ content = {} }) =>
    group(content, ([type, { schema }]) => [type, shapeOf(schema)]);

  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => {
      const { parameters = [], requestBody, security = ["token"] } = route;
      const request = group(parameters, ([, { name, schema, ...rest }]) => [
        `(${rest.in} ${name})`,
        { ...shapeOf(schema), ...(rest.required && { required: true }) },
      ]);
      if (requestBody) {
        request.parts.body = { ...contentOf(requestBody), required: true };
      }
      if (security.length > 0) {
        request.parts.token = { is: ["string"], required: true };
      }
      const replies = Object.entries(route.responses)
        .filter(([status]) => status < "400")
        .map(([status, reply]) => [`(${status})`, contentOf(reply)]);
      const parts = {
        operationId: { is: [JSON.stringify(route.operationId)] },
        request: { ...request, way: "reversed" },
        ...Object.fromEntries(replies),
      };
      return [`${method.toUpperCase()} ${path}`, { is: ["route"], parts }];
    }),
  );
  // A generated client has a type of each name. The errors' are in no route above.
  const schemas = group(components.schemas, ([name]) => [
    name,
    /Problem|Error/.test(name) ? resolve(name) : { is: ["schema"] },
  ]);
  return { is: ["api"], parts: { ...Object.fromEntries(routes), schemas } };
}

export function group(items: object, entryOf): Shape {
  const parts = Object.fromEntries(Object.entries(items).map(entryOf));
  return { is: ["object"], parts };
}
