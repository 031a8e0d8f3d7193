/**
 * Which token is in which slot of the KV cache. Sequences that begin alike hold
 * the same nodes, and a slot is free again once no sequence holds it.
 */

export interface TokenNode {
  id: number;
  position: number;
  slot: number;
  parent: TokenNode | null;
  children: Map<number, TokenNode>;
  holders: number;
  /** Its key and value are in the cache. */
  cached: boolean;
}

export class TokenTrie {
  readonly #roots = new Map<number, TokenNode>();
  readonly #free: number[] = [];
  /** Slot 0 is where padding rows write. */
  #nextSlot = 1;

  /** Slots in use. None is numbered above the most that were ever in use. */
  get size(): number {
    return this.#nextSlot - 1 - this.#free.length;
  }

  /** How many of a prompt's tokens would need a slot. */
  missing(ids: number[]): number {
    let children = this.#roots;
    for (const [position, id] of ids.entries()) {
      const node = children.get(id);
      if (!node) return ids.length - position;
      children = node.children;
    }
    return 0;
  }

  /** Holds the node for `id` after `parent`, which the caller holds already. */
  extend(parent: TokenNode | null, id: number): TokenNode {
    const siblings = parent?.children ?? this.#roots;
    const node = siblings.get(id) ?? {
      id,
      position: parent ? parent.position + 1 : 0,
      slot: this.#free.pop() ?? this.#nextSlot++,
      parent,
      children: new Map(),
      holders: 0,
      cached: false,
    };
    siblings.set(id, node);
    node.holders++;
    return node;
  }

  /** Lets go of a whole sequence, given its last node. */
  release(tip: TokenNode): void {
    for (let node: TokenNode | null = tip; node; node = node.parent) {
      if (--node.holders > 0) continue;
      (node.parent?.children ?? this.#roots).delete(node.id);
      this.#free.push(node.slot);
    }
  }

  /** Call when the cache has been replaced by an empty one. */
  forget(): void {
    const nodes = [...this.#roots.values()];
    for (const node of nodes) {
      node.cached = false;
      nodes.push(...node.children.values());
    }
  }
}
