/** `npm run pin`: adds what is new to the snapshots, so that it is kept too. */

import { renew } from "./renew.ts";
import { SNAPSHOTS, SURFACES } from "./surfaces.ts";

const broken = await renew(SURFACES, SNAPSHOTS);
if (broken.length > 0) {
  console.error(broken.join("\n"));
  console.error("These would break users, so no snapshot was renewed.");
  process.exitCode = 1;
}
