import { describe } from "vitest";
import { memoryTransport } from "../../lib/transport/memory.ts";
import { transportContract } from "./contract.ts";

describe("the in-memory transport", () => transportContract(memoryTransport));
