/** The frame around every view: who is signed in, and which view the URL names. */

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Caller } from "../lib/api/schemas.ts";
import { json, SIGNED_OUT } from "./api/requests.ts";
import { useResource } from "./api/resource.ts";
import { forgetToken, storedToken } from "./api/token.ts";
import { ClusterView } from "./cluster.tsx";
import { Compare } from "./compare.tsx";
import { JobPage } from "./job/job-page.tsx";
import { JobList } from "./job-list.tsx";
import { Heading } from "./parts/heading.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { ThemeButton } from "./parts/theme.tsx";
import { type Route, useRoute } from "./route.ts";
import { SignIn } from "./sign-in.tsx";
import { Submit } from "./submit/submit.tsx";

export function App(): JSX.Element {
  const route = useRoute();
  const [logins, setLogins] = useState(0);
  const [signedOut, setSignedOut] = useState(false);
  const caller = useResource(`caller ${logins}`, (signal) =>
    json<Caller>("caller", { signal }),
  );
  function signOut(): void {
    forgetToken();
    setSignedOut(true);
  }
  function signIn(): void {
    setSignedOut(false);
    setLogins(logins + 1);
  }
  useEffect(() => {
    addEventListener(SIGNED_OUT, signOut);
    return () => removeEventListener(SIGNED_OUT, signOut);
  }, []);

  const known = signedOut ? undefined : caller.data;
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width={22} height={22} />
          Cohort
        </a>
        {known && <Navigation caller={known} route={route} />}
        <span class="spacer" />
        {known && storedToken() && (
          <>
            <span class="muted wide-only">
              {known.team}
              {known.role === "read" && ", read only"}
            </span>
            <button
              type="button"
              class="quiet"
              onClick={() => {
                // A draft may hold a job of this team's.
                sessionStorage.clear();
                signOut();
              }}
            >
              Sign out
            </button>
          </>
        )}
        <ThemeButton />
      </header>
      <main>
        {signedOut ? (
          <SignIn onDone={signIn} />
        ) : (
          <Loaded of={caller}>{(caller) => viewOf(route, caller)}</Loaded>
        )}
      </main>
    </>
  );
}

function Navigation(props: { caller: Caller; route: Route }): JSX.Element {
  const onCluster = props.route.path[0] === "cluster";
  return (
    <nav aria-label="Main">
      <a href="#/" aria-current={!onCluster}>
        Jobs
      </a>
      {!props.caller.local && (
        <a href="#/cluster" aria-current={onCluster}>
          Cluster
        </a>
      )}
    </nav>
  );
}

function viewOf({ path, query }: Route, caller: Caller): JSX.Element {
  const [view = "jobs", id, tab] = path;
  if (view === "jobs" && id) {
    return <JobPage key={id} {...{ id, tab, query, caller }} />;
  }
  if (view === "jobs") return <JobList {...{ query, caller }} />;
  if (view === "new") return <Submit key={query.like} like={query.like} />;
  if (view === "compare") return <Compare query={query} />;
  if (view === "cluster") return <ClusterView />;
  return <Heading title="There is no such page" />;
}
