import { afterAll, afterEach, beforeAll, describe, expect } from "vitest";
import { connectRedis } from "../../lib/transport/redis/coordination.ts";
import { type RedisServer, startRedis } from "../redis.ts";
import { coordinationContract } from "./contract.ts";

let redis: RedisServer;
const troubles: string[] = [];

beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.stop());

// It runs after the contract's own hook, which closes every connection.
afterEach(async () => {
  const keys = await redis.command("KEYS", "*");
  await redis.flush();
  expect({ keys, troubles: troubles.splice(0) }).toEqual({
    keys: [],
    troubles: [],
  });
});

describe("in Redis", () =>
  coordinationContract(
    () => () =>
      connectRedis({
        url: redis.url,
        prefix: "test",
        leaseMs: 60_000,
        onTrouble: (message) => troubles.push(message),
      }),
  ));
