import type { ComponentChildren, JSX } from "preact";
import { urlOf } from "../api/requests.ts";
import { storedToken } from "../api/token.ts";
import type { Query } from "../route.ts";

const COOKIE_SECONDS = 30;

/**
 * The browser streams the file to disk, however large. A link cannot send a header,
 * so the token goes in a cookie, for this one path and for a moment.
 */
export function Download(props: {
  path: string;
  query?: Query;
  class?: string;
  children: ComponentChildren;
}): JSX.Element {
  function admit({
    currentTarget: link,
  }: {
    currentTarget: HTMLAnchorElement;
  }): void {
    const token = storedToken();
    if (!token) return;
    const secure = link.protocol === "https:" ? "; secure" : "";
    // biome-ignore lint/suspicious/noDocumentCookie: cookieStore needs HTTPS, and would finish after the click.
    document.cookie = `cohort-token=${btoa(token)}; path=${link.pathname}; max-age=${COOKIE_SECONDS}; samesite=strict${secure}`;
  }
  return (
    <a
      class={props.class}
      href={urlOf(props.path, props.query)}
      download
      onClick={admit}
      onAuxClick={admit}
      onContextMenu={admit}
    >
      {props.children}
    </a>
  );
}
