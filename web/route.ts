/** What is on show is in the URL's fragment, so that every view has a link. */

import { useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | null | undefined>;

export interface Route {
  path: string[];
  query: Partial<Record<string, string>>;
}

export function useRoute(): Route {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return currentRoute();
}

function currentRoute(): Route {
  const [path = "", search] = location.hash.replace(/^#\/?/, "").split("?");
  return {
    path: path.split("/").filter(Boolean),
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

export function linkTo(path: string[], query: Query = {}): string {
  return `#/${path.join("/")}${queryString(query)}`;
}

/** This view, with some of its query changed. Null takes a key out. */
export function linkWith(changes: Query): string {
  const { path, query } = currentRoute();
  return linkTo(path, { ...query, ...changes });
}

/** Leaves no entry in the browser's history. */
export function changeQuery(changes: Query): void {
  location.replace(linkWith(changes));
}

export function queryString(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === null || value === undefined ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export function wholeNumber(text: string | undefined): number | undefined {
  return /^\d{1,9}$/.test(text ?? "") ? Number(text) : undefined;
}
