/** Asks for a token, and keeps it once the API has taken it. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Failure, send } from "./api/requests.ts";
import { keepToken } from "./api/token.ts";
import { useAction } from "./parts/action.ts";
import { Heading } from "./parts/heading.tsx";
import { Trouble } from "./parts/loaded.tsx";

export function SignIn({ onDone }: { onDone(): void }): JSX.Element {
  const [typed, setTyped] = useState("");
  const [lasting, setLasting] = useState(false);
  const action = useAction();

  async function signIn(): Promise<void> {
    const token = typed.trim().replace(/^Bearer +/i, "");
    if (!/^[!-~]+$/.test(token)) {
      throw new Failure("A token is ASCII text with no space in it.", 400);
    }
    await send("caller", { headers: { authorization: `Bearer ${token}` } });
    keepToken(token, lasting);
    onDone();
  }

  return (
    <form
      class="card stack sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        action.run(signIn);
      }}
    >
      <Heading title="Sign in" />
      {/* A password manager files the token under this. */}
      <input hidden autocomplete="username" defaultValue="cohort" />
      <label class="field">
        The token from your operator
        <input
          type="password"
          autocomplete="current-password"
          required
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      <label>
        <input
          type="checkbox"
          checked={lasting}
          onChange={(event) => setLasting(event.currentTarget.checked)}
        />
        Remember it in this browser
      </label>
      <Trouble of={action.failure} />
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}
