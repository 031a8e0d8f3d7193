/** What a view shows of the server: loaded, and kept up to date while it is in sight. */

import { useEffect, useRef, useState } from "preact/hooks";
import { asFailure, type Failure } from "./requests.ts";

export interface Resource<Data> {
  /** The last that was loaded, which a later failure does not take away. */
  data?: Data;
  failure?: Failure;
}

interface Freshness {
  /** When this changes, the data is loaded again. */
  version?: unknown;
  everyMs?: number;
  /** The least time between two loads, however fast `version` changes. */
  gapMs?: number;
  /** Whether another key's data shows until this one's comes. */
  keep?: boolean;
}

const RETRY_MS = 2000;

/** `key` names what `load` gives. */
export function useResource<Data>(
  key: string,
  load: (signal: AbortSignal) => Promise<Data>,
  { version, everyMs, gapMs = 500, keep = false }: Freshness = {},
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { key?: string }>({});
  const latest = useRef({ load, everyMs, outdate: (): void => {} });
  Object.assign(latest.current, { load, everyMs });

  // Before the effect below, so that a view's first load is not repeated.
  useEffect(() => latest.current.outdate(), [version]);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    async function loadOnce(): Promise<Failure | undefined> {
      try {
        const data = await latest.current.load(signal);
        if (!signal.aborted) setState({ key, data });
        return undefined;
      } catch (error) {
        const failure = asFailure(error);
        if (signal.aborted) return failure;
        setState((old) => ({ ...(old.key === key && old), key, failure }));
        return failure;
      }
    }
    async function keepFresh(): Promise<void> {
      while (!signal.aborted) {
        const outdated = new Promise<void>((resolve) => {
          latest.current.outdate = resolve;
        });
        const failure = await loadOnce();
        const waitMs = failure?.passing ? RETRY_MS : latest.current.everyMs;
        const due = waitMs ? Promise.race([outdated, sleep(waitMs)]) : outdated;
        await Promise.all([due, sleep(gapMs)]);
        await inSight();
      }
    }
    keepFresh();
    return () => stop.abort();
  }, [key, gapMs]);

  return state.key === key || keep ? state : {};
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function inSight(): Promise<void> {
  while (document.hidden) {
    await new Promise((resolve) =>
      document.addEventListener("visibilitychange", resolve, { once: true }),
    );
  }
}
