import { describe } from "vitest";
import { graderContract } from "../transport/grader-contract.ts";
import { weightsContract } from "../transport/weights-contract.ts";
import { network, serve } from "./network.ts";

describe("weights over gRPC", () =>
  weightsContract(async (weights) => {
    const { address } = await serve({ weights });
    const net = network();
    return {
      source: net.weights(),
      hasty: net.weights({ patienceMs: 0 }),
      hold: (line) => net.join("learner", address, line),
    };
  }));

describe("a grader over gRPC", () =>
  graderContract(async (grader) => {
    const net = network();
    await net.join("grader", (await serve({ grader })).address);
    return net.grader({ patienceMs: 0 });
  }));
