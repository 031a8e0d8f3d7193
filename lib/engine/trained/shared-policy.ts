import { dispose } from "../executor.ts";
import type { Policy } from "../model.ts";

/** A policy that is freed when its last holder lets go. Its maker is the first. */
export class SharedPolicy {
  readonly policy: Policy;
  #holders = 1;

  constructor(policy: Policy) {
    this.policy = policy;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders === 0) dispose(this.policy);
  }
}
