/** Calls the API that served the page. URLs are relative, so a proxy may add a prefix. */

import type { Fault, Problem } from "../../lib/api/problems.ts";
import type { Page } from "../../lib/api/schemas.ts";
import { type Query, queryString } from "../route.ts";
import { storedToken } from "./token.ts";

export interface Call extends Omit<RequestInit, "headers"> {
  query?: Query;
  headers?: Record<string, string>;
}

/** Dispatched on the window when the API refuses the token, or its absence. */
export const SIGNED_OUT = "signed-out";

export class Failure extends Error {
  /** 0 if no answer came. */
  readonly status: number;
  readonly faults: Fault[];

  constructor(message: string, status = 0, faults: Fault[] = []) {
    super(message);
    this.status = status;
    this.faults = faults;
  }

  /** Whether the same request may do better later. */
  get passing(): boolean {
    return [0, 408, 409, 429, 502, 503, 504].includes(this.status);
  }
}

export function asFailure(error: unknown): Failure {
  return error instanceof Failure
    ? error
    : new Failure("The server cannot be reached.");
}

export function urlOf(path: string, query: Query = {}): string {
  return `v1/${path}${queryString(query)}`;
}

export async function send(path: string, call: Call = {}): Promise<Response> {
  const token = storedToken();
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...call.headers,
  };
  const response = await fetch(urlOf(path, call.query), { ...call, headers });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  // Chat words its errors as OpenAI does, and a proxy as it likes.
  const body: Partial<Problem & { error: { message: string } }> | null =
    await response.json().catch(() => null);
  const message =
    body?.detail ??
    body?.error?.message ??
    `The server answered HTTP ${response.status}.`;
  throw new Failure(message, response.status, body?.errors);
}

export async function json<Body>(path: string, call?: Call): Promise<Body> {
  return (await send(path, call)).json();
}

/** The pages of a list, until it ends or has given `most` items. */
export async function list<Item>(
  path: string,
  call: Call,
  most: number = Infinity,
): Promise<Page<Item>> {
  const all: Page<Item> = { items: [], next: null };
  do {
    const limit = Math.min(1000, most - all.items.length);
    const query = {
      ...call.query,
      limit,
      ...(all.next && { cursor: all.next }),
    };
    const page = await json<Page<Item>>(path, { ...call, query });
    all.items.push(...page.items);
    all.next = page.next;
  } while (all.next && all.items.length < most);
  return all;
}

export function jobPath(id: string, ...rest: string[]): string {
  return ["jobs", encodeURIComponent(id), ...rest].join("/");
}
