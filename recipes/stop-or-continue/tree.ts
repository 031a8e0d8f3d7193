/** The search tree. A node is a prefix of the solution. */

import { at, sum } from "../../lib/arrays.ts";

/** A teacher's likeliest next token. */
export interface Proposal {
  /** Null for an end token. */
  text: string | null;
  probability: number;
}

export interface Leaf {
  prefix: string;
  depth: number;
  /** Of the probabilities on its path. */
  logSum: number;
  /** False once an end token has closed it. */
  open: boolean;
}

/** The geometric mean of the probabilities on the leaf's path. */
export function leafValue({ logSum, depth }: Leaf): number {
  return depth === 0 ? 1 : Math.exp(logSum / depth);
}

/** Equal values can differ in their last bits, and must still tie. */
function rank(leaf: Leaf): number {
  return Math.round(leafValue(leaf) * 1e12);
}

export class Tree {
  /** The oldest comes first. */
  #leaves: Leaf[] = [{ prefix: "", depth: 0, logSum: 0, open: true }];
  #nodes = 1;
  #agree = true;

  /** The best comes first, and the oldest of equals. */
  get leaves(): Leaf[] {
    return this.#leaves.toSorted((a, b) => rank(b) - rank(a));
  }

  /** The leaf to expand, if any is open. */
  get next(): Leaf | undefined {
    return this.leaves.find(({ open }) => open);
  }

  get state(): State {
    const best = at(this.leaves, 0);
    return {
      length: best.depth,
      agree: this.#agree,
      value: leafValue(best),
      nodes: this.#nodes,
    };
  }

  /** `proposals` has one from each teacher. */
  expand(leaf: Leaf, proposals: Proposal[]): void {
    const texts = [...new Set(proposals.map(({ text }) => text))];
    const children = texts.map((text) => {
      const votes = proposals.filter((proposal) => proposal.text === text);
      const total = sum(votes.map(({ probability }) => probability));
      return {
        prefix: leaf.prefix + (text ?? ""),
        depth: leaf.depth + 1,
        logSum: leaf.logSum + Math.log(total / proposals.length),
        open: text !== null,
      };
    });
    this.#leaves = this.#leaves.filter((old) => old !== leaf).concat(children);
    this.#nodes += children.length;
    this.#agree = children.length === 1;
  }
}

/** All that the policy is told of the search. */
interface State {
  length: number;
  agree: boolean;
  value: number;
  nodes: number;
}

export function stateText({ length, agree, value, nodes }: State): string {
  return `Length: ${length}, Agree: ${agree ? "True" : "False"}, Value: ${value.toFixed(2)}, Nodes: ${nodes}. Stop the search now, Yes or No? Answer:`;
}
