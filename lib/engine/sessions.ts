/** The conversations whose tokens stay in the cache between their turns. */

import type { TokenNode, TokenTrie } from "./token-trie.ts";

export class Sessions {
  readonly #trie: TokenTrie;
  /** Each one's last cached token. The newest comes last. */
  readonly #tips = new Map<string, TokenNode>();

  constructor(trie: TokenTrie) {
    this.#trie = trie;
  }

  get size(): number {
    return this.#tips.size;
  }

  /** Takes over the caller's hold on the sequence that ends at `tip`. */
  keep(session: string, tip: TokenNode): void {
    this.release(session);
    this.#tips.set(session, tip);
  }

  release(session: string): void {
    const tip = this.#tips.get(session);
    if (!tip) return;
    this.#tips.delete(session);
    this.#trie.release(tip);
  }

  /**
   * Lets one go, and `wanted` only if it is the last. Conversations take turns, so
   * the one that spoke last will be the last to speak again.
   */
  evict(wanted: string | undefined): void {
    const names = [...this.#tips.keys()];
    const name = names.findLast((other) => other !== wanted) ?? wanted;
    if (name !== undefined) this.release(name);
  }
}
