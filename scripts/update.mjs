/** What `ensureReady` runs while it holds the lock. */

import { update } from "./checkout.mjs";

update();
