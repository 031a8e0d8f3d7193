/**
 * The web page's files, which the build bundles from `web/`. They hold no data, so
 * they need no token.
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { packageRoot } from "../../lib/package.ts";
import { hasCode } from "../../lib/runs/durable.ts";
import type { Api } from "./context.ts";
import { Refusal } from "./refusals.ts";

const FILES = {
  "index.html": "text/html",
  "page.js": "text/javascript",
  "page.css": "text/css",
  "icon.svg": "image/svg+xml",
};

/** With no trusted types, the browser itself refuses to parse any text as HTML. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

interface Asset {
  plain: Buffer;
  gzipped: Buffer;
  etag: string;
}

export function webPageRoutes(app: Api): void {
  for (const [name, type] of Object.entries(FILES)) {
    let asset: Asset | undefined;
    app.get(
      name === "index.html" ? "/" : `/${name}`,
      { schema: { hide: true }, config: { open: "page" } },
      async ({ headers }, reply) => {
        asset ??= readAsset(name);
        reply.headers({
          "content-type": `${type}; charset=utf-8`,
          "content-security-policy": POLICY,
          "referrer-policy": "same-origin",
          "cache-control": "no-cache",
          vary: "accept-encoding",
          etag: asset.etag,
        });
        if (headers["if-none-match"] === asset.etag) {
          return reply.code(304).send();
        }
        return /\bgzip\b/.test(headers["accept-encoding"] ?? "")
          ? reply.header("content-encoding", "gzip").send(asset.gzipped)
          : reply.send(asset.plain);
      },
    );
  }
}

function readAsset(name: string): Asset {
  try {
    const plain = readFileSync(join(packageRoot, "dist/web", name));
    const hash = createHash("sha256").update(plain).digest("hex");
    return {
      plain,
      gzipped: gzipSync(plain),
      etag: `W/"${hash.slice(0, 16)}"`,
    };
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new Refusal(
      "not-found",
      "The page is not built. Run `npm run build`.",
    );
  }
}
