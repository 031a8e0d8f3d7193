import { keyVariables, type Servers } from "../servers/registry.ts";

/** A service's variables, less its settings (with its tokens) and servers' keys. */
export function pluginVariables(servers: Servers): NodeJS.ProcessEnv {
  const keys = keyVariables(servers);
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !name.startsWith("COHORT_") && !keys.includes(name),
    ),
  );
}
