import type { JSX } from "preact";
import { useResource } from "../api/resource.ts";
import { Loaded } from "../parts/loaded.tsx";
import { loadReplies, Prompt } from "./groups.tsx";
import type { Pair } from "./pairs.ts";
import { Reply } from "./reply.tsx";

/** One prompt's replies in two evaluations, a column for each. */
export function Comparison(props: {
  id: string;
  pair: Pair;
  titles: string[];
}): JSX.Element {
  const { before, after } = props.pair;
  const replies = useResource(
    `${before.samples} ${after.samples}`,
    (signal) =>
      Promise.all([
        loadReplies(props.id, before, signal),
        loadReplies(props.id, after, signal),
      ]),
    { keep: true },
  );
  return (
    <section class="stack" aria-label="The prompt">
      <Loaded of={replies}>
        {(sides) => (
          <>
            <Prompt sample={sides[0][0]} />
            <div class="sides">
              {["Before", "After"].map((side, index) => (
                <section key={side} class="stack" aria-label={side}>
                  <h2>
                    {side} <span class="muted">{props.titles[index]}</span>
                  </h2>
                  {sides[index]?.map((sample) => (
                    <Reply sample={sample} />
                  ))}
                </section>
              ))}
            </div>
          </>
        )}
      </Loaded>
    </section>
  );
}
