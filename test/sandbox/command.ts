/** Runs the programs in its argument one by one, and prints how each ended. */

import { Sandbox } from "../../lib/sandbox/sandbox.ts";

const sandbox = new Sandbox();
for (const program of JSON.parse(process.argv[2] ?? "")) {
  const { status, stdout } = await sandbox.run(program);
  console.log(JSON.stringify({ status, stdout: stdout.slice(0, 1000) }));
}
