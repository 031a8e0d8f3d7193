import type { Line } from "../../lib/transport/messages.ts";
import type { WeightSource } from "../../lib/transport/transport.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";

/** A local learner's weights, for a chat that knows its job by the page's id. */
export class OwnWeights extends MemoryWeights {
  readonly source: WeightSource;
  #line: Line | null = null;

  constructor(id: string) {
    super();
    const own = <Named extends Line>(named: Named): Named =>
      named.job === id ? { ...named, ...this.#line } : named;
    this.source = {
      base: (line) => this.base(own(line)),
      newest: (policy) => this.newest(own(policy)),
      fetch: (policy) => this.fetch(policy),
    };
  }

  override begin(...args: Parameters<MemoryWeights["begin"]>): Promise<void> {
    const [{ job, epoch }] = args;
    this.#line = { job, epoch };
    return super.begin(...args);
  }
}
