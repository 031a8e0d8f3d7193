import { onPath } from "../programs.ts";

export function findChromium(): string {
  const found =
    process.env.COHORT_CHROMIUM ||
    onPath("chromium", "chromium-browser", "google-chrome");
  if (found) return found;
  throw new Error("Install Chromium, or set COHORT_CHROMIUM to its path.");
}
