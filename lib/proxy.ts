/** Connections that honour `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */

import type { Agent, Dispatcher } from "undici";

/** undici loads late, since most commands never use the network. */
export async function proxyAwareAgent(
  options?: Agent.Options,
): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  // It warns that it is experimental, so it is made only for those who need it.
  const hasProxy = Object.keys(process.env).some((name) =>
    /^https?_proxy$/i.test(name),
  );
  return hasProxy ? new EnvHttpProxyAgent(options) : new Agent(options);
}
