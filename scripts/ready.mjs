/** Installs and compiles whatever is out of date, before another script runs. */

import { ensureReady } from "./checkout.mjs";

ensureReady();
