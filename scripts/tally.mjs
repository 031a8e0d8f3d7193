/** CI's closing line and exit code: `tally.mjs REPORT TEST_STATUS FAILED_CHECKS`. */

import { readFileSync } from "node:fs";

const [file, testStatus, failedChecks] = process.argv.slice(2);
const {
  numPassedTests = 0,
  numFailedTests = 0,
  numPendingTests = 0,
} = JSON.parse(readFileSync(file, "utf8") || "{}");

// Vitest can fail with no failed test, as when a file does not load.
const broken = testStatus !== "0" || numPassedTests === 0;
const failed = Math.max(numFailedTests, Number(broken)) + Number(failedChecks);
const skipped = numPendingTests > 0 ? `, ${numPendingTests} skipped` : "";
console.log(`${numPassedTests} passed, ${failed} failed${skipped}`);
process.exitCode = failed > 0 ? 1 : 0;
