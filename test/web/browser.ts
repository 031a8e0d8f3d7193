/** A real Chromium, whose pages fail their test on any fault or outside request. */

import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findChromium } from "./chromium.ts";

export const PATIENCE = { timeout: 120_000 };

export async function startBrowser() {
  const browser = await chromium.launch({ executablePath: findChromium() });
  afterAll(() => browser.close());

  return async function open(url, { token, ...options } = {}) {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(PATIENCE.timeout);
    const faults = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (message) => {
      // A refusal is the page's to show. A breach of its policy is reported here too.
      if (message.text().startsWith("Failed to load resource")) return;
      faults.push(message.text());
    });
    page.on("request", (request) => {
      const { origin, href } = new URL(request.url());
      const leaks = token !== undefined && href.includes(token);
      if (origin !== new URL(url).origin || leaks) faults.push(href);
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    if (token) await signIn(page, token);
    return page;
  };
}

export async function signIn(page, token) {
  await page.getByLabel("The token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}

export const link = (page, name) =>
  page.getByRole("link", { name, exact: true });

export const button = (page, name) =>
  page.getByRole("button", { name, exact: true });

export const chart = (page, name) =>
  page.getByRole("slider", { name, exact: true });

/** What a chart says at its cursor, as a screen reader hears it. */
export const reading = (page, name) =>
  expect.poll(() => chart(page, name).getAttribute("aria-valuetext"), PATIENCE);

export const texts = (locator) =>
  expect.poll(() => locator.allTextContents(), PATIENCE);

export const inState = (page, state) =>
  texts(page.locator(".heading .badge")).toEqual([state]);
