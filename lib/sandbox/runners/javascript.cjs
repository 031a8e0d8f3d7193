/** Runs one JavaScript program and its tests. supervise.ts describes the exchange. */

// In a block, because the program's own declarations are global.
{
  const assert = require("node:assert");
  const { readSync, writeSync } = require("node:fs");
  const { inspect } = require("node:util");
  const { runInThisContext } = require("node:vm");

  const CHANNEL = 3;
  const BROKEN = /^SyntaxError|Cannot find module|: expect is not defined/;
  const { exit } = process;
  const load = require;
  const say = (line) => writeSync(CHANNEL, `${line}\n`);

  const readLine = () => {
    const chunks = [];
    for (;;) {
      const chunk = Buffer.alloc(65_536);
      const length = readSync(CHANNEL, chunk);
      chunks.push(chunk.subarray(0, length));
      if (length === 0 || chunk[length - 1] === 10) {
        return Buffer.concat(chunks).toString();
      }
    }
  };

  /** Prints an error with the program's lines, and none of ours. */
  const show = (error) => {
    if (/allocation failed/.test(error?.message)) say("memory");
    const lines = (error?.stack ?? inspect(error)).split("\n");
    const kept = lines.filter((line) => !/^\s+at .*(node:|\[eval)/.test(line));
    writeSync(2, `${kept.join("\n")}\n`);
  };

  /** It runs as a script, so that the tests see its declarations. */
  const asScript = (source) =>
    source
      .replace(/^export (?:default )?(?=async|function|class|const|let)/gm, "")
      .replace(/^export (?:default \w+|\{[^}]*\});?/gm, "")
      .replace(
        /^import (?:\* as )?(\w+|\{[^}]*\}) from (["'][^"']+["'])/gm,
        (_, names, from) =>
          `const ${names.replaceAll(" as ", ": ")} = require(${from})`,
      );

  const failures = [];
  const fail = (error) => failures.push(error);
  /** The program may not change these, or put its own in their place, for a test. */
  const intrinsics = { assert, Math, JSON };

  /** True if it ended, and nothing that it started has failed or is still to run. */
  const passes = async (code, filename) => {
    const declared = [];
    const test = (...args) => void declared.push(args.at(-1));
    const describe = (_, body) => body();
    const suite = Object.assign(test, { test, it: test, describe });
    const names = {
      test,
      it: test,
      describe,
      ...intrinsics,
      require: (name) => (name === "node:test" ? suite : load(name)),
      // Some sets test with console.assert, which would only print.
      console: { ...console, assert: assert.ok },
    };
    let ended = false;
    failures.length = 0;
    const run = async () => {
      const wrapped = `async ({ ${Object.keys(names)} }) => {{${asScript(code)}\n}}`;
      await runInThisContext(wrapped, { filename })(names);
      for (const body of declared) await body(suite);
      ended = true;
    };
    setImmediate(() => run().catch(fail));
    await new Promise((resolve) => process.once("beforeExit", resolve));
    return ended && failures.length === 0;
  };

  /** Tries the tests with no program, and tells why they are of no use, if so. */
  const faultOf = async (tests) => {
    let canFail = false;
    for (const [index, { code }] of tests.entries()) {
      if (!(await passes(code, `test_${index + 1}.js`))) canFail = true;
      const fault = failures.find((error) => BROKEN.test(error));
      if (fault) return String(fault).split("\n")[0];
    }
    return canFail ? null : "They pass with no program at all.";
  };

  const runSource = (source, echo) => {
    say("vetted");
    process.on("exit", () => {
      say("end");
      readLine();
    });
    try {
      const options = { filename: "program.js" };
      const value = runInThisContext(asScript(source), options);
      if (echo && value !== undefined) console.log(value);
    } catch (error) {
      show(error);
      exit(1);
    }
  };

  const runTested = async (source, tests) => {
    process.on("uncaughtException", fail);
    const fault = await faultOf(tests);
    if (fault) {
      writeSync(2, fault);
      exit(1);
    }
    for (const one of [assert.strict, ...Object.values(intrinsics)]) {
      Object.freeze(one);
    }
    runSource(source, false);
    for (const [index, { code, token }] of tests.entries()) {
      if (await passes(code, `test_${index + 1}.js`)) say(token);
      for (const failure of failures) show(failure);
    }
    exit(0);
  };

  say("ready");
  const { source, echo, tests } = JSON.parse(readLine());
  if (tests.length > 0) {
    runTested(source, tests);
  } else {
    // Under test, a program is not the main one, so its demonstration does not run.
    require.main = module;
    runSource(source, echo);
  }
}
