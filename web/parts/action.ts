import { useRef, useState } from "preact/hooks";
import { asFailure, type Failure } from "../api/requests.ts";

interface Action {
  busy: boolean;
  failure?: Failure;
  /** Does nothing while busy, so no button need be disabled and lose the focus. */
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Something that the user asks of the server, and how it went. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  const running = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    const failure = await work().then(() => undefined, asFailure);
    running.current = false;
    setState({ busy: false, failure });
  }
  return { ...state, run };
}
