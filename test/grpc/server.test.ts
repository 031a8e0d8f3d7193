import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { service as health } from "grpc-health-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { InputError, OutageError } from "../../lib/errors.ts";
import { packageRoot } from "../../lib/package.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { scratch } from "../setup/scratch.ts";
import { byLength, group, NUMBER } from "../transport/grader-contract.ts";
import { LINE, model, version } from "../transport/weights-contract.ts";
import { network, PLAIN, serve, wireTo } from "./network.ts";

/** A server of both services, and a way to call each of their methods. */
async function both(security = PLAIN, host = "127.0.0.1") {
  const weights = new MemoryWeights();
  await weights.begin(LINE, model("llama"));
  await weights.publish(version(0), null);
  const grader = { grade: vi.fn(byLength), check: vi.fn(async () => {}) };
  const server = await serve({ weights, grader, security });
  const net = network();
  await net.join("learner", `${host}:${server.port}`, LINE);
  await net.join("grader", `${host}:${server.port}`);
  /** Null for each call that worked, and otherwise its error. */
  async function errorsWith(security) {
    const options = { security, patienceMs: 0 };
    const results = await Promise.allSettled([
      net.weights(options).base(LINE),
      net.grader(options).check(NUMBER),
      net.grader(options).grade(group(["a"])),
    ]);
    return results.map(({ reason }) => reason ?? null);
  }
  return { server, net, grader, errorsWith };
}

const WORKED = [null, null, null];

function certificate() {
  const cwd = scratch();
  const command =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=cohort -addext subjectAltName=DNS:localhost -keyout key -out cert";
  execFileSync("openssl", command.split(" "), { cwd, stdio: "pipe" });
  const [cert, key] = ["cert", "key"].map((n) => readFileSync(join(cwd, n)));
  return { cert, key, ca: cert };
}

describe("a token", () => {
  const token = "correct-horse";

  it("is needed for every call, and is in no error", async () => {
    const { errorsWith, grader } = await both({ token, tls: null });
    for (const wrong of [null, "correct-hors", "correct-horses", "x"]) {
      for (const error of await errorsWith({ token: wrong, tls: null })) {
        expect(error).toBeInstanceOf(OutageError);
        expect(error.message).toContain("COHORT_GRPC_TOKEN");
        expect(error.message).not.toContain("correct");
      }
    }
    expect(grader.grade).not.toHaveBeenCalled();
    expect(grader.check).not.toHaveBeenCalled();
    expect(await errorsWith({ token, tls: null })).toEqual(WORKED);
  });

  it("is not needed for health, which follows setServing", async () => {
    const { server, net } = await both({ token, tls: null });
    const peer = net.peer(server.address);
    const ask = async (service) =>
      (await peer.unary(health.Check, { service }, 60_000)).status;
    expect(await ask("")).toBe("SERVING");
    server.setServing(false);
    expect(await ask("cohort.v1.GraderService")).toBe("NOT_SERVING");
    server.setServing(true);
    expect(await ask("cohort.v1.WeightsService")).toBe("SERVING");
  });

  it("is refused, unquoted, if a header cannot hold it", async () => {
    const security = { token: "sécret\n", tls: null };
    const refusal = /^COHORT_GRPC_TOKEN must be [^é]*$/;
    await expect(serve({ security })).rejects.toThrow(refusal);
    expect(() => network().grader({ security })).toThrow(refusal);
  });
});

describe("TLS", () => {
  it("works only for a client that trusts the certificate", async () => {
    const tls = certificate();
    const { errorsWith } = await both({ token: "t", tls }, "localhost");
    const trusting = (ca) => ({
      token: "t",
      tls: { cert: null, key: null, ca },
    });
    expect(await errorsWith(trusting(tls.ca))).toEqual(WORKED);
    for (const security of [trusting(certificate().ca), trusting(null)]) {
      for (const error of await errorsWith(security)) {
        expect(error.message).toMatch(/self.signed certificate/);
      }
    }
    for (const error of await errorsWith({ token: "t", tls: null })) {
      expect(error).toBeInstanceOf(OutageError);
    }
  });

  it("names the setting that is missing or wrong", async () => {
    const tls = certificate();
    for (const key of [null, Buffer.from("key"), certificate().key]) {
      const starting = serve({
        security: { token: null, tls: { ...tls, key } },
      });
      await expect(starting).rejects.toThrow(InputError);
      await expect(starting).rejects.toThrow("COHORT_GRPC_TLS_KEY");
    }
    const security = { token: null, tls: { ...tls, ca: tls.key } };
    expect(() => network().grader({ security })).toThrow("COHORT_GRPC_TLS_CA");
  });
});

it("goes past the environment's HTTP proxy", async () => {
  const { errorsWith, server } = await both();
  const proxy = await wireTo(server.port);
  for (const name of ["grpc_proxy", "https_proxy", "http_proxy"]) {
    vi.stubEnv(name, `http://${proxy.address}`);
  }
  for (const name of ["no_grpc_proxy", "no_proxy"]) vi.stubEnv(name, "");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await errorsWith(PLAIN)).toEqual(WORKED);
  expect(proxy.bytes).toBe(0);
});

it("says that a port is taken, and frees it when closed", async () => {
  const { port, close } = await serve({});
  await expect(serve({ port })).rejects.toThrow(
    `Cannot serve gRPC on 127.0.0.1:${port}: the port is in use.`,
  );
  await close();
  expect((await serve({ port })).port).toBe(port);
});

it("closes though a client is frozen", async () => {
  const weights = new MemoryWeights();
  await weights.begin(LINE, model("llama"));
  await weights.publish(version(0), null);
  const server = await serve({ weights, drainMs: 50 });
  const wire = await wireTo(server.port);
  const net = network();
  await net.join("learner", wire.address, LINE);
  await net.weights().newest(version(0));
  wire.freeze();
  await server.close();
  wire.freeze(false);
  await expect(net.weights({ patienceMs: 0 }).base(LINE)).rejects.toThrow(
    OutageError,
  );
});

it("describes its services by reflection, with the names that protoc gives", async () => {
  const { server } = await both();
  const library = createRequire(import.meta.url).resolve("@grpc/reflection");
  const proto = "../proto/grpc/reflection/v1/reflection.proto";
  const { grpc } = loadPackageDefinition(
    loadSync(join(dirname(library), proto)),
  );
  const client = new grpc.reflection.v1.ServerReflection(
    server.address,
    credentials.createInsecure(),
    { "grpc.enable_http_proxy": 0 },
  );
  onTestFinished(() => client.close());
  const call = client.serverReflectionInfo();
  call.write({ listServices: "*" });
  call.write({ fileContainingSymbol: "cohort.v1.GraderService" });
  call.end({ fileContainingSymbol: "grpc.health.v1.Health" });
  const [{ listServicesResponse }, ...files] = await call.toArray();
  const messages = files
    .flatMap((file) => file.fileDescriptorResponse.fileDescriptorProto)
    .flatMap(
      (bytes) => fromBinary(FileDescriptorProtoSchema, bytes).messageType,
    );
  const named = (name) => messages.find((message) => message.name === name);
  expect(named("CheckRewardsRequest").field[0].name).toBe("rewards_json");
  expect(named("HealthListResponse")).toMatchObject({
    field: [{ typeName: expect.stringMatching(/StatusesEntry$/) }],
    nestedType: [{ name: "StatusesEntry" }],
  });
  expect(listServicesResponse.service.map(({ name }) => name).sort()).toEqual([
    "cohort.v1.GraderService",
    "cohort.v1.WeightsService",
    "grpc.health.v1.Health",
  ]);
});

it("has generated code that is current", () => {
  const output = scratch();
  execFileSync("npm", ["run", "--silent", "proto", "--", "--output", output], {
    cwd: packageRoot,
  });
  const generated = (root) => {
    const folder = join(root, "lib/grpc/generated");
    return readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith(".ts"))
      .sort()
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]);
  };
  expect(generated(output)).toHaveLength(2);
  expect(generated(packageRoot), "Run `npm run proto`.").toEqual(
    generated(output),
  );
});
