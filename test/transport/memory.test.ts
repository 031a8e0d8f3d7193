import { describe } from "vitest";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { coordinationContract } from "./contract.ts";

describe("in memory", () =>
  coordinationContract(() => {
    const coordination = memoryCoordination();
    return () => coordination;
  }));
