import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { parseRedisUrl } from "../../lib/transport/redis/url.ts";

test.each([
  ["redis://cache", { host: "cache", port: 6379, tls: undefined }, 0],
  [" REDIS://[::1]:7000/\r\n", { host: "::1", port: 7000 }, 0],
  [
    "redis://me:a%40b:c@d@cache/12",
    { username: "me", password: "a@b:c@d" },
    12,
  ],
  ["rediss://cache.test", { tls: { servername: "cache.test" } }, 0],
  ["rediss://10.0.0.1", { tls: { servername: undefined } }, 0],
  [
    "redis+sentinel://:pw@one,two:7/my%20master/3?sentinel-password=a+b=&sentinel-username=me",
    {
      name: "my master",
      password: "pw",
      sentinels: [
        { host: "one", port: 26379 },
        { host: "two", port: 7 },
      ],
      sentinelUsername: "me",
      sentinelPassword: "a+b=",
    },
    3,
  ],
])("%j is read", (url, options, database) => {
  expect(parseRedisUrl(url)).toMatchObject({ options, database });
});

const NOT_PEM = encodeURIComponent(new URL(import.meta.url).pathname);

test.each([
  ["", "must start with"],
  ["cache:6379", "must start with"],
  ["http://:s3cret@cache", "must start with"],
  ["redis://", "write a server"],
  ["redis://:s3cret", "write a server"],
  ["redis://cache:70000", "write a server"],
  ["redis://s3cret@cache", ":PASSWORD@"],
  ["redis://me:1/s3cret@cache", "%2F"],
  ["redis://:s3cret#1@cache", "%23"],
  ["redis://:s3cret%@cache", "%25"],
  ["redis://cache/s3cret", "database"],
  ["redis://one,two", "several hosts"],
  ["redis://cache?s3cret", "unknown parameter"],
  ["redis://cache?ca=file", "A rediss URL takes ca"],
  ["redis+sentinel://one", "master's name"],
  ["rediss://cache?ca=/no/s3cret", "cannot be read (ENOENT)"],
  [`rediss://cache?ca=${NOT_PEM}`, "not in PEM form"],
  [`rediss://cache?cert=${NOT_PEM}`, "together"],
])("%j is refused, and not quoted", (url, words) => {
  expect(() => parseRedisUrl(url)).toThrow(InputError);
  expect(() => parseRedisUrl(url)).toThrow(words);
  expect(() => parseRedisUrl(url)).not.toThrow("s3cret");
});

test("any password is read if encoded, and never shown if not", () => {
  const marks = fc.string({ unit: fc.constantFrom(..."/?#@%:,&= 1a") });
  fc.assert(
    fc.property(marks, marks, (before, after) => {
      const password = `${before}s3cret${after}`;
      const url = (text) => `redis://me:${text}@cache`;
      const { options } = parseRedisUrl(url(encodeURIComponent(password)));
      expect(options.password).toBe(password);
      let shown: string;
      try {
        shown = parseRedisUrl(url(password)).name;
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        shown = error.stack;
      }
      expect(shown).not.toContain("s3cret");
    }),
    { seed: 1, numRuns: 500 },
  );
});
