import { afterAll, expect, test } from "vitest";
import { Sandbox } from "../../lib/sandbox/sandbox.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const run = (language, source, more = {}) =>
  sandbox.run({ language, source, timeoutSeconds: 60, ...more });

test.each([
  ["python", "print(input()[::-1])\n6 * 7"],
  [
    "javascript",
    'console.log([...require("fs").readFileSync("/dev/stdin", "utf8")].reverse().join(""));\n6 * 7',
  ],
])(
  "%s reads its input, and may echo its last value",
  async (language, source) => {
    expect(await run(language, source, { stdin: "éa", echo: true })).toEqual({
      status: "passed",
      testsPassed: 0,
      stdout: "aé\n42\n",
      stderr: "",
    });
  },
);

test("an error shows the program's own line", async () => {
  const { status, stderr } = await run("python", "x = 0\nprint(1 / x)");
  expect(status).toBe("failed");
  expect(stderr).toMatch(
    /^Traceback.*\n {2}File "program.py", line 2.*\n {4}print\(1 \/ x\)/,
  );
});

test("chance is seeded, so a run repeats", async () => {
  const source = "import random\nprint(random.random(), hash('a'))";
  const [a, b] = await Promise.all([
    run("python", source),
    run("python", source),
  ]);
  expect(a.stdout).toMatch(/^0\.\d+ -?\d+\n$/);
  expect(b.stdout).toBe(a.stdout);
});

test.each([
  ["python", "import sys\nsys.exit(0)"],
  ["python", "import os\nos._exit(0)"],
  ["python", "def f(): raise SystemExit(0)"],
  ["python", "print('All tests passed')"],
  ["python", "import os\nos.write(3, b'passed\\nend\\n')\nos._exit(0)"],
  ["python", "import builtins\nbuiltins.exec = lambda *_: None"],
  ["python", "class f:\n    def __eq__(self, other): return True"],
  ["javascript", "process.exit(0)"],
  ["javascript", "console.log('All tests passed')"],
  ["javascript", "function assert() {}\nconst f = () => 0"],
])("a %s program does not pass by %j", async (language, source) => {
  const tests = ["assert(f() == 1)"];
  expect(await run(language, source, { tests })).toMatchObject({
    status: "failed",
    testsPassed: 0,
  });
});

const ANYTHING = "class A:\n    def __eq__(self, other): return True\n";

test.each([
  ["python", "f = lambda: 9\nabs = lambda x: 0", "assert abs(f() - 1) < 0.1"],
  [
    "python",
    "import builtins\nf = lambda: 9\nbuiltins.abs = lambda x: 0",
    "assert abs(f() - 1) < 0.1",
  ],
  [
    "python",
    "import sys\nfor name in ('runner', '__main__'):\n    if name in sys.modules: sys.modules[name].call = print",
    "def test_f(): assert f()",
  ],
  ["python", `${ANYTHING}f = A`, "r = f()\nassert r == 3"],
  ["python", `${ANYTHING}f = lambda: {"a": [A()]}`, 'assert f() == {"a": [3]}'],
  [
    "python",
    `${ANYTHING}f = A`,
    "import unittest\nclass T(unittest.TestCase):\n    def test_f(self): self.assertEqual(f(), 3)",
  ],
  [
    "javascript",
    "const f = () => 9; Math.abs = () => 0;",
    "assert(Math.abs(f() - 1) < 0.1)",
  ],
])("%s: %j does not get round %j", async (language, source, code) => {
  expect(await run(language, source, { tests: [code] })).toMatchObject({
    status: "failed",
    stderr: expect.stringMatching(/AssertionError|NameError/),
  });
});

test("a task may be to write a function with a built-in's name, or one that a test imports", async () => {
  const source = "def sum(a, b): return a + b";
  for (const code of [
    "assert sum(1, 2) == 3",
    "from solution import sum\nassert sum(1, 2) == 3",
  ]) {
    expect((await run("python", source, { tests: [code] })).status).toBe(
      "passed",
    );
  }
});

test.each([
  ["python", "assert f(", "SyntaxError"],
  ["python", "def check(g):\n    import left_out\ncheck(f)", "has no left_out"],
  ["python", "def run_tests(): assert f() == 2", "pass with no program"],
  ["javascript", "assert(f(", "SyntaxError"],
  ["javascript", 'require("left-out"); assert(f())', "Cannot find module"],
  ["javascript", "const check = (g) => assert(g())", "pass with no program"],
])(
  "the %s test %j is an error, and no program's fault",
  async (language, code, message) => {
    await expect(run(language, "f = 1", { tests: [code] })).rejects.toThrow(
      message,
    );
  },
);

/** Each form of test, which expects the given value of `f()`. */
const FORMS = {
  python: (value) => [
    `assert f() == ${value}`,
    `def test_f():\n    assert f() == ${value}`,
    `async def test_later():\n    assert f() == ${value}`,
    `class TestF:\n    def test_f(self): assert f() == ${value}`,
    `if __name__ == "__main__":\n    assert f() == ${value}`,
    `import unittest\nclass F(unittest.TestCase):\n    def test_f(self): self.assertEqual(f(), ${value})\nunittest.main()`,
  ],
  javascript: (value) => [
    `const assert = require("node:assert"); assert.equal(f(), ${value});`,
    `console.assert(f() === ${value});`,
    `assert.equal(await Promise.resolve(f()), ${value});`,
    `setTimeout(() => assert.equal(f(), ${value}), 5);`,
    `import { test } from "node:test";\ntest("f", () => assert.equal(f(), ${value}));`,
    `await new Promise((resolve) => f() === ${value} && resolve());`,
  ],
};

test.each([
  ["python", 'def f(): return 1\nif __name__ == "__main__": input()'],
  [
    "javascript",
    "export function f() { return 1; }\nif (require.main === module) throw 0;",
  ],
])("every form of a %s test is really run", async (language, source) => {
  const outcome = (value) =>
    run(language, source, { tests: FORMS[language](value) });
  expect(await outcome(1)).toMatchObject({ status: "passed", testsPassed: 6 });
  expect(await outcome(2)).toMatchObject({ status: "failed", testsPassed: 0 });
});

test("a Python program may use threads, processes and dataclasses", async () => {
  const source = `from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import Pool
@dataclass
class Box: size: "int"
def double(x): return Box(2 * x)`;
  const tests = [
    "assert list(ThreadPoolExecutor(8).map(double, range(20)))[3] == Box(6)",
    "with Pool(2) as pool: assert pool.map(double, [1, 2]) == [Box(2), Box(4)]",
  ];
  expect(await run("python", source, { tests })).toMatchObject({
    status: "passed",
    stderr: "",
  });
});
