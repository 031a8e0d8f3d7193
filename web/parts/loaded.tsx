import type { ComponentChildren, JSX } from "preact";
import type { Failure } from "../api/requests.ts";
import type { Resource } from "../api/resource.ts";

/** Shows a resource once it is there, under whatever has gone wrong with it. */
export function Loaded<Data>(props: {
  of: Resource<Data>;
  children(data: Data): ComponentChildren;
}): JSX.Element {
  const { data, failure } = props.of;
  return (
    <>
      <Trouble of={failure} />
      {data !== undefined
        ? props.children(data)
        : !failure && <p class="empty loading">Loading…</p>}
    </>
  );
}

export function Trouble({ of }: { of?: Failure }): JSX.Element | null {
  if (!of) return null;
  return (
    <p class="banner critical" role="alert">
      {of.message}
    </p>
  );
}
