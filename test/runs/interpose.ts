/** Puts a test between the code and each synchronous call of `node:fs`. */

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

let hook = null;

for (const name of Object.keys(fs).filter((key) => key.endsWith("Sync"))) {
  const real = fs[name];
  if (typeof real !== "function") continue;
  // No test here cuts the power, and thousands of flushes would take minutes.
  const call = name === "fsyncSync" ? () => {} : real;
  const interposed = (...args) => {
    const before = hook;
    hook = null;
    try {
      before?.(name, args);
    } finally {
      hook = before;
    }
    return call(...args);
  };
  fs[name] = Object.assign(interposed, real);
}
syncBuiltinESMExports();

/** `before` may throw in a call's place. Its own calls are not interposed on. */
export function interposed(before, work) {
  hook = before;
  try {
    return work();
  } finally {
    hook = null;
  }
}

/** Fails as the call would, having made half of it if it is a write. */
export function fail(code, name, [target, data, offset, length]) {
  if (name === "writeSync") fs.writeSync(target, data, offset, length >> 1);
  if (name === "closeSync") fs.closeSync(target);
  throw Object.assign(new Error(`${code}: ${name}`), { code, syscall: name });
}
