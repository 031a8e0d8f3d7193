/** What the engine's memory goes to. */

/** The most rows of logits alive at once: 25 MB for 49,152 tokens. */
export const LOGIT_ROWS = 128;
