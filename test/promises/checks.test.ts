/** Each check is shown a change that breaks users, and one that only adds. */

import fs from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { packageRoot } from "../../lib/package.ts";
import { startApi } from "../api/server.ts";
import { scratch } from "../setup/scratch.ts";
import { commandShape } from "./commands.ts";
import { exportsShape } from "./exports.ts";
import { renew } from "./renew.ts";
import { restShape, schemaShape } from "./schemas.ts";
import { breaks } from "./shape.ts";
import { protos, shaped } from "./surfaces.ts";

describe("options", () => {
  const loss = (...more) =>
    z.discriminatedUnion("type", [
      z.strictObject({ type: z.literal("grpo"), beta: z.number() }),
      ...more,
    ]);
  const dapo = z.strictObject({ type: z.literal("dapo"), high: z.number() });
  const OPTIONS = z.strictObject({
    steps: z.int().min(1).max(9).default(2),
    name: z.string().nullable().optional(),
    scale: z.enum(["group", "batch"]),
    loss: loss(),
  });
  const shapeOf = (schema) =>
    schemaShape(z.toJSONSchema(schema, { io: "input" }));
  const faultsOf = (change) =>
    breaks(shapeOf(OPTIONS), shapeOf(OPTIONS.extend(change)), "given");

  test.for([
    [
      { steps: z.int().min(1).max(9).default(3) },
      "steps had the default 2, and now has 3",
    ],
    [{ steps: z.int().min(2).max(9).default(2) }, "steps now has minimum 2"],
    [{ steps: z.int().min(1).max(8).default(2) }, "steps now has maximum 8"],
    [{ name: z.string().optional() }, "name no longer takes null"],
    [{ name: z.string().max(5).nullish() }, "name now has maxLength 5"],
    [{ name: z.string().nullable() }, "name is now required"],
    [{ scale: z.enum(["group"]) }, 'scale no longer takes "batch"'],
    [{ loss: dapo }, "loss (grpo) is gone"],
    [{ seed: z.int() }, "seed is new, and required"],
  ])("break when $1", ([change, fault]) => {
    expect(faultsOf(change)).toEqual([fault]);
  });

  test("may be added, and take more", () => {
    const more = {
      steps: z.number().min(0).default(2),
      scale: z.union([z.string(), z.strictObject({ by: z.number() })]),
      loss: loss(dapo),
      seed: z.int().default(0),
    };
    expect(faultsOf(more)).toEqual([]);
  });

  test("break when a default that follows from others changes", () => {
    const job = (rate, more) => ({
      is: ["job"],
      default: { sft: { rate, ...more } },
    });
    expect(breaks(job(1), job(1, { decay: 0 }), "given")).toEqual([]);
    expect(breaks(job(1), job(2), "given")).toEqual([
      "sft.rate had the default 1, and now has 2",
    ]);
  });
});

describe("routes", async () => {
  const api = await startApi();
  const { body } = await api.get("/v1/openapi.json").finally(api.close);
  const shapeOf = (document) => restShape(document, ["Job", "JobInput"]);
  const was = shapeOf(body);
  function faultsOf(change) {
    const document = structuredClone(body);
    const { paths, components } = document;
    const list = paths["/v1/datasets"].get;
    change({ paths, list, caller: components.schemas.Caller });
    return breaks(was, shapeOf(document), "got");
  }
  const CALLER = "GET /v1/caller (200) application/json";
  const LIST = "GET /v1/datasets";
  const { assign } = Object;

  test.for([
    [({ paths }) => delete paths["/v1/caller"], "GET /v1/caller is gone"],
    [({ caller }) => delete caller.properties.team, `${CALLER}.team is gone`],
    [
      ({ caller }) => caller.required.shift(),
      `${CALLER}.team may now be absent`,
    ],
    [
      ({ caller }) =>
        assign(caller.properties.team, { type: ["string", "null"] }),
      `${CALLER}.team may now be null`,
    ],
    [
      ({ caller }) => caller.properties.role.enum.pop(),
      `${CALLER}.role is no longer "write"`,
    ],
    [
      ({ list }) => list.parameters.shift(),
      `${LIST}.request (query limit) is gone`,
    ],
    [
      ({ list }) => assign(list.parameters[1], { required: true }),
      `${LIST}.request (query cursor) is now required`,
    ],
    [
      ({ list }) => assign(list, { operationId: "all" }),
      `${LIST}.operationId is no longer "listDatasets"`,
    ],
    [
      ({ paths }) => delete paths["/healthz"].get.security,
      "GET /healthz.request.token is new, and required",
    ],
  ])("break when $1", ([change, fault]) => {
    expect(faultsOf(change)).toEqual([fault]);
  });

  test("may be added, and gain parameters, fields and values", () => {
    const faults = faultsOf(({ paths, list, caller }) => {
      paths["/v1/teams"] = paths["/v1/jobs"];
      list.parameters.push({ in: "query", name: "q", schema: {} });
      caller.properties.since = { type: "string" };
      caller.required.push("since");
      caller.properties.role.enum.push("admin");
    });
    expect(faults).toEqual([]);
  });
});

describe("commands", () => {
  const port = () => new Option("-p, --port <n>").env("PORT").default(80);
  function shapeOf({ name = "serve", argument = "[what]", flags = [port()] }) {
    const program = new Command();
    const command = program.command(name).argument(argument);
    for (const flag of flags) command.addOption(flag);
    return commandShape(program);
  }
  const faultsOf = (change) => breaks(shapeOf({}), shapeOf(change), "given");
  const host = () => new Option("--host <name>");

  test.for([
    [{ name: "start" }, "serve is gone"],
    [{ argument: "<what>" }, "serve argument 1 is now required"],
    [{ flags: [host()] }, "serve --port is gone"],
    [{ flags: [port().env("HTTP_PORT")] }, "serve $PORT is gone"],
    [
      { flags: [port().default(81)] },
      "serve -p had the default 80, and now has 81",
    ],
    [
      { flags: [port().choices(["80"])] },
      "serve --port no longer takes string",
    ],
    [
      { flags: [port(), host().makeOptionMandatory()] },
      "serve --host is new, and required",
    ],
  ])("break when $1", ([change, fault]) => {
    expect(faultsOf(change)).toContain(fault);
  });

  test("may gain flags, and take more arguments", () => {
    expect(
      faultsOf({ argument: "[what...]", flags: [port(), host()] }),
    ).toEqual([]);
  });
});

describe("exports", () => {
  const SOURCE = `
    interface Options { out?: string; onStep?: (step: { loss: number }) => void }
    export interface Result { steps: number }
    export declare function train(options: Options): Promise<Result>;
    export declare class Client { list(): string[] }`;
  function shapeOf(source) {
    const config = {
      compilerOptions: { strict: true, lib: ["es2023"], types: [] },
    };
    const folder = scratch({
      "index.ts": source,
      "tsconfig.json": JSON.stringify(config),
    });
    return exportsShape(
      join(folder, "tsconfig.json"),
      join(folder, "index.ts"),
    );
  }
  function faultsOf(changes) {
    const source = Object.entries(changes).reduce(
      (text, [from, to]) => text.replaceAll(from, to),
      SOURCE,
    );
    return breaks(shapeOf(SOURCE), shapeOf(source), "got");
  }

  test("break when a name goes, or a type no longer fits its use", () => {
    const changes = {
      "out?": "out",
      "loss: number": "loss: number | null",
      "steps: number": "steps?: number",
      "export interface": "interface",
      "list(): string[]": "list(team: string): number[]",
    };
    expect(faultsOf(changes).sort()).toEqual([
      "Client (new 1).result.list (call 1) argument 1 is new, and required",
      "Client (new 1).result.list (call 1).result <1> may now be number",
      "train (call 1) argument 1.onStep (call 1) argument 1.loss may now be null",
      "train (call 1) argument 1.out is now required",
      "train (call 1).result <1>.steps may now be absent",
      "type Result is gone",
    ]);
  });

  test("may be added, take more, give more, and rename what is their own", () => {
    const changes = {
      Options: "Settings",
      "out?: string": "out?: string | URL; seed?: number",
      "loss: number": "loss: number; kl: number",
      "steps: number": "steps: number; seconds: number",
      "list()": "#secret; close(): void; list(team?: string)",
      "export interface": "export const version = 1; export interface",
    };
    expect(faultsOf(changes)).toEqual([]);
  });
});

test("a proto breaks when a field takes another number, and may gain one", async () => {
  const folder = scratch();
  fs.cpSync(join(packageRoot, "proto"), folder, { recursive: true });
  const snapshot = join(scratch(), "protos.binpb");
  await protos(folder).write(snapshot);
  const file = join(folder, "cohort/v1/weights.proto");
  const text = fs.readFileSync(file, "utf8");
  const faultsOf = (field) => {
    fs.writeFileSync(file, text.replace("bytes chunk = 1;", field));
    return protos(folder).breaks(snapshot);
  };
  expect(await faultsOf("bytes chunk = 1; bool last = 2;")).toEqual([]);
  expect(await faultsOf("bytes chunk = 2;")).toEqual([
    expect.stringMatching(/field "1" with name "chunk" .* was deleted/),
  ]);
});

test("a renewal records an addition, and writes nothing after a break", async () => {
  const folder = scratch();
  const withKeys = (...keys) =>
    shaped("given", () => ({
      is: ["object"],
      parts: Object.fromEntries(keys.map((key) => [key, { is: ["string"] }])),
    }));
  const pin = (job, cli) => renew({ job, cli }, folder);
  expect(await pin(withKeys("a"), withKeys("x"))).toEqual([]);
  expect(await pin(withKeys("a"), withKeys("x", "y"))).toEqual([]);
  expect(await pin(withKeys("a", "b"), withKeys("x"))).toEqual([
    "cli: y is gone",
  ]);
  expect(await pin(withKeys("a"), withKeys("x", "y"))).toEqual([]);
});
