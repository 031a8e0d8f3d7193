/** What the sampler is asked, and what it answers. */

export interface SampleRequest {
  promptIds: number[];
  /** One reply is drawn for each seed, from that seed's own stream. */
  seeds: number[];
  temperature: number;
  maxTokens: number;
  stopIds: number[];
}

export interface Sample {
  /** The sampled ids, with the stop id if one ended the reply. */
  ids: number[];
  logprobs: number[];
  /** False when `maxTokens` cut the reply off. */
  finished: boolean;
}
