import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { math } from "../../lib/rewards/math/math.ts";

const verdict = (reply, gold) => math({ reply, finished: true, gold });
const isRight = (answer, gold) => verdict(`\\boxed{${answer}}`, gold).score;

/** One pair on each line, with `~~` between. */
const pairs = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.split(" ~~ "));

test.each(
  pairs(String.raw`
\sqrt[3]{27} ~~ 3
\sqrt[3]{-8} ~~ -2
\$3.50 ~~ 3.5
1,000 ~~ 1000
10{,}080 ~~ 10,\!080
\frac{1}{\sqrt2} ~~ \dfrac{\sqrt{2}}{2}
\sqrt{2+\sqrt3} ~~ \frac{\sqrt6+\sqrt2}{2}
2√3 ~~ sqrt(12)
2^10 ~~ 1024
2**10 ~~ 4^(5)
8^{2/3} ~~ 4
-1\frac45 ~~ -1.8
1 1/2 ~~ 1½
0.1\overline{6} ~~ \frac16
1.5\times10^{-3} ~~ \frac{3}{2000}
1.2345678901234567891\times10^{3} ~~ 1234.5678901234567891
2^{2005}-2^{2004} ~~ 2^{2004}
\binom{5}{2} ~~ \frac{5!}{12}
\frac{1}{1+i} ~~ \frac12-\frac{i}{2}
(1+i)^8 ~~ 16
e^{i\pi} ~~ -1
\log_2 8 ~~ 3
\ln 8 ~~ 3\ln 2
\log_{3} 81 ~~ \log 10000
\sin\pi ~~ 0
\sin 30^\circ ~~ 0.5
\arctan 1 ~~ pi/4
\sin^2 x+\cos^2 x ~~ 1
\cot x ~~ \frac{\cos x}{\sin x}
\sec x ~~ \frac{1}{\cos x}
(x+1)^2 ~~ x^2+2x+1
\frac{x^2-1}{x-1} ~~ 1+x
\sqrt{x^2} ~~ |x|
\sqrt{4x-40} ~~ 2\sqrt{x-10}
\binom{n}{2} ~~ \frac{n(n-1)}{2}
x_1+2x_{2} ~~ 2x_2+x_1
N+D ~~ D+N
2\theta ~~ \theta+\theta
90^\circ ~~ 90 degrees
864 \mbox{ inches}^2 ~~ 864
50\% ~~ \frac12
50\% ~~ 50
52_8 ~~ 52_{8}
1 000 000 ~~ €1000000
\text{12 apples} ~~ 12
\textbf{(B) } 12 ~~ 12
\mathbf{(B)}\ 12 ~~ B
\text{4:30 p.m.} ~~ 4:30 \text{ PM}
\sin^{-1} 1 ~~ \pi/2
no ~~ No
abc ~~ cba
\text{(C)} ~~ C
\textbf{East} ~~ east
\text{no solution} ~~ No solution
\left( 3, \frac{\pi}{2} \right) ~~ (3,\pi/2)
y=2, x=1 ~~ (1,2)
(x,y)=(1,2) ~~ (1,2)
\{1,2,3\} ~~ 3, 1, \text{ and } 2
x=2 \text{ or } x=-2 ~~ \pm 2
\{1\pm\sqrt5,-2\} ~~ -2, 1-\sqrt5, 1+\sqrt5
(1,2),(3,4) ~~ \{(3,4),(1,2)\}
100,200 ~~ 200, 100
\emptyset ~~ \{\}
x \in [-2,7] ~~ -2 \leq x \leq 7
(2,+\infty) ~~ x>2
(-\infty,2)\cup[3,\infty) ~~ x\ge3 \text{ or } x<2
\mathbb{R} ~~ (-∞, ∞)
x=5 ~~ 5
f(x)=2x ~~ 2x
2+3=5 ~~ 5
\sqrt2\approx1.41 ~~ \sqrt2
y=2x+3 ~~ 4x-2y+6=0
x+y\le1 ~~ 2\ge2x+2y
\begin{pmatrix}1/2&0\\0&1\end{pmatrix} ~~ \begin{bmatrix}0.5&0\\0&1\\\end{bmatrix}
\begin{pmatrix}1\\2\end{pmatrix} ~~ (1,2)
7^{7^{7^{7}}} ~~ 7^{7^{7^7}}
`),
)("%s is %s", (a, b) => {
  expect([isRight(a, b), isRight(b, a)]).toEqual([true, true]);
});

test.each(
  pairs(String.raw`
2,5 ~~ 25
105263157894736849 ~~ 105263157894736848
9007199254740993 ~~ 9007199254740992
0.30000000000000001 ~~ 0.3
7^{7^{7^{7}}} ~~ 12
7^{7^{7^{7}}} ~~ \infty
(10^9)! ~~ 12
2^{2005}+1 ~~ 2^{2005}
1+10^{-200} ~~ 1
10^{-200} ~~ 0
\sin(10^{-20}) ~~ 0
0.333333 ~~ \frac13
0.33333333333333333333333333333333333333333333333333333333333333333333333333333333333333333 ~~ \frac13
3.14159265358979 ~~ \pi
e^{\pi\sqrt{163}} ~~ 262537412640768744
\frac10 ~~ \frac20
\infty ~~ -\infty
1+i ~~ 1-i
i ~~ 1
|x| ~~ x
\sin(\pi x) ~~ 0
x ~~ y
r^2 ~~ R^2
x_1 ~~ x_2
3abc ~~ 3
east ~~ seat
dog ~~ god
1 2 ~~ 12
3\mathbf{a}+\mathbf{b} ~~ 3
4:30 \text{ p.m.} ~~ 4:30 \text{ a.m.}
5 million ~~ 5
5\text{ or more} ~~ 5
5 \text{ cm} + 2 ~~ 5
52_8 ~~ 52_9
52_8 ~~ 42
(1,2) ~~ (2,1)
(1,2) ~~ 1,2
(1,2) ~~ [1,2]
(3,4] ~~ 3\le x<4
1,1,2 ~~ 1,2,2
1 \text{ or } 2 ~~ 1
\pm2 ~~ 2
x=1,y=2 ~~ x=2,y=1
x=5 ~~ y=5
x>2 ~~ 2
x\ne2 ~~ 2
x+3=5 ~~ 5
x<2 \text{ and } x>3 ~~ (-\infty,2)\cup(3,\infty)
x+y<1 ~~ x+y>1
y=2x+3 ~~ 0=0
1=2 ~~ 3=5
\begin{pmatrix}1&2\\3&4\end{pmatrix} ~~ \begin{pmatrix}1&3\\2&4\end{pmatrix}
`),
)("%s is not %s", (a, b) => {
  expect([isRight(a, b), isRight(b, a)]).toEqual([false, false]);
});

test.each([
  ["<think>\\boxed{1}</think> It is \\boxed{\\frac{3}{4}}.", true],
  ["<answer> $\\frac34$ </answer> Or 5.", true],
  [
    "Final Answer: The final answer is $\\frac{3}{4}$. I hope it is correct.",
    true,
  ],
  ["**Answer:** 0.75, since 3 of 4 are red.", true],
  ["The answer is\n\\[\n\\frac{3}{4}\n\\]", true],
  ["We get $x = 1$, and so the share is $\\frac{6}{8}$.", true],
  ["With $x = 1$ the share comes to 0.75.", true],
  ["It costs $2 and then $0.75", true],
  ["\\frac{3}{4}", true],
  ["x = 3/4", true],
  ["It is 0.75", true],
  ["The answer is exactly 3/4.", true],
  ["The answer is not 3/4.", false],
  ["The answer is $\\frac34$ or $\\frac14$.", false],
  ["\\boxed{\\frac34} No, wait: \\boxed{1}", false],
])("the answer of %j is found", (reply, right) => {
  expect(verdict(reply, "\\frac{3}{4}").score).toBe(right);
});

test("what cannot be graded says why", () => {
  expect(
    math({ reply: "so far we have 36, and next", finished: false, gold: "36" }),
  ).toEqual({ score: 0, reason: "cut off" });
  expect(verdict("", "36")).toEqual({ score: 0, reason: "no answer" });
  expect(verdict(`\\boxed{${"(".repeat(400)}36}`, "36").score).toBe(0);
  expect(verdict("36", null)).toEqual({ score: null, reason: "no gold" });
});

test("equal answers are reported alike, whatever the gold", () => {
  const answerOf = (text) => verdict(`\\boxed{${text}}`, "7").answer;
  expect(["\\frac12", "0.50", "x=2^{-1}"].map(answerOf)).toEqual(
    Array(3).fill("0.5"),
  );
  expect(["\\{2,1\\}", "1, 4/2"].map(answerOf)).toEqual(Array(2).fill("1, 2"));
});

test("a sum of fractions is what whole-number arithmetic makes it, and no neighbour", () => {
  const whole = fc.bigInt(1n, 10n ** 25n);
  const property = fc.property(whole, whole, whole, whole, (a, b, c, d) => {
    const sum = `\\frac{${a}}{${b}}+\\frac{${c}}{${d}}`;
    const over = (top) => `\\frac{${top}}{${b * d}}`;
    expect(isRight(sum, over(a * d + c * b))).toBe(true);
    expect(isRight(sum, over(a * d + c * b + 1n))).toBe(false);
  });
  fc.assert(property, { seed: 0, numRuns: 50 });
});

test.each([
  `${"-".repeat(80)}2`,
  `${"[".repeat(12)}2${"]".repeat(12)}`,
  `${"|".repeat(60)}2`,
  "answer is ".repeat(90),
  "10^{900}\\arctan\\frac{23}{13}",
  "(\\frac{3+4i}{5})^{10^{1400}}",
])("what would take minutes to read or compute is wrong: %#", (text) => {
  expect(Number(isRight(text, "\\frac{17}{3}"))).toBe(0);
});

test.each([
  ["x--1", "x+1"],
  ["\\binom{600}{2}", "179700"],
  ["10^{1400}", "100^{700}"],
  ["e^{300}", "(e^{150})^2"],
])("%s is still within reach, and is %s", (a, b) => {
  expect(isRight(a, b)).toBe(true);
});

test("any jumble of LaTeX gets a score", () => {
  const pieces =
    String.raw`\frac \sqrt \pm \text{ \cup \le \sin \\ { } ( ) [ ] \{ ^ _ , = - ! | x i 0 2 . $`.split(
      " ",
    );
  const jumble = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
  const property = fc.property(jumble, (text) => {
    expect(Number(isRight(text, "\\frac{17}{3}"))).toBe(0);
  });
  fc.assert(property, { seed: 0, numRuns: 300 });
});

test("each MATH-500 answer is right against itself", ({ skip }) => {
  const file = join(packageRoot, "../shared/data/math500/test.jsonl");
  skip(!existsSync(file), `${file} is not on this machine`);
  const rows = readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
  expect(rows.filter(({ answer }) => isRight(answer, answer))).toHaveLength(
    500,
  );
});
