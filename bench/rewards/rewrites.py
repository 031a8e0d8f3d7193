"""Writes MATH-500's answers in equal and in unequal forms, as JSON Lines.

It shares nothing with the `math` reward. A rewrite of spelling is equal by
construction. One of value is made with SymPy, which also proves it equal or not.
"""

import json
import re
import sys

import sympy
from latex2sympy2_extended import latex2sympy

MATRIX = re.compile(r"\\begin\{pmatrix\}(.*)\\end\{pmatrix\}")
BRACKETED = re.compile(r"([(\[])([^()\[\]]*,[^()\[\]]*)([)\]])")
UNIT = re.compile(r"(.+?) ?(\^\\circ|\\(?:text|mbox)\{ \w+\}(?:\^2)?)")
GROUPED = re.compile(r"(?:\\\$)?\d{1,3}(?:,(?:\\! ?)?\d{3})+")
MIXED = re.compile(r"(\d+) ?\\frac\{(\d+)\}\{(\d+)\}")


def value_of(latex):
    """A SymPy expression, or None for what is more than one."""
    if re.search(r"[,=_&$]|\\(text|mbox|circ|pm|in|cup|begin)", latex):
        return None
    if mixed := MIXED.fullmatch(latex):
        whole, top, bottom = map(int, mixed.groups())
        return whole + sympy.Rational(top, bottom)
    if re.fullmatch(r"-?\d*\.?\d+", latex):
        return sympy.Rational(latex)
    # The parser folds the case of variables.
    if re.search(r"[A-Z]", latex):
        return None
    braced = re.sub(r"\\sqrt(\d)", r"\\sqrt{\1}", latex)
    braced = re.sub(r"\\frac ?(\d|\{\d+\})(\d|\{\d+\})", r"\\frac{\1}{\2}", braced)
    value = latex2sympy(braced).doit()
    return value.subs({s: sympy.I for s in value.free_symbols if s.name == "i"})


def value_forms(latex):
    value = value_of(latex.strip())
    if value is None:
        return
    equal = {
        "expanded": sympy.expand(value),
        "factored": sympy.factor(value),
        "one fraction": sympy.together(value),
    }
    for kind, other in equal.items():
        assert sympy.simplify(other - value) == 0
        yield kind, True, sympy.latex(other)
    if value.is_Add:
        yield "terms reversed", True, sympy.latex(sympy.expand(value), order="rev-lex")
    if value.is_Rational:
        yield "unreduced", True, rf"\frac{{{3 * value.p}}}{{{3 * value.q}}}"
        if 10**9 % value.q == 0:
            yield "decimal", True, re.sub(r"(?<=\.\d\d)0+$", "", f"{sympy.N(value, 40):.9f}")
        if value.q > 1:
            yield "slash", True, f"{value.p}/{value.q}"
        if value.q > 1 and value > 1:
            yield "mixed number", True, rf"{value.p // value.q}\frac{{{value.p % value.q}}}{{{value.q}}}"
    elif value.is_positive and (value**2).is_Rational:
        yield "one root", True, rf"\sqrt{{{sympy.latex(value**2)}}}"

    unequal = {"plus 1": value + 1, "negated": -value, "doubled": 2 * value}
    if value != 0:
        unequal["inverted"] = 1 / value
    if value.free_symbols:
        symbol = min(value.free_symbols, key=str)
        unequal["other variable"] = value.subs(symbol, sympy.Symbol("w"))
    for kind, other in unequal.items():
        if sympy.simplify(other - value) != 0:
            yield kind, False, sympy.latex(other)
    if value.is_real and value.is_number:
        for kind, text in {
            "rounded": f"{sympy.N(value, 40):.3f}",
            "off by 1e-9": f"{sympy.N(value + sympy.Rational(1, 10**9), 40):.9f}",
        }.items():
            if sympy.simplify(sympy.Rational(text) - value) != 0:
                yield kind, False, text


def within(parts, join):
    """Rewrites the last of the parts that is an expression."""
    for index in reversed(range(len(parts))):
        forms = list(value_forms(parts[index]))
        for kind, equal, text in forms:
            yield kind, equal, join([*parts[:index], text, *parts[index + 1 :]])
        if forms:
            return


def structure_forms(gold):
    bare = re.sub(r"\\left|\\right", "", gold).strip()
    if GROUPED.fullmatch(gold):
        digits = re.sub(r"\D", "", gold)
        yield "ungrouped", True, digits
        yield from value_forms(digits)
    elif match := UNIT.fullmatch(gold):
        yield "no unit", True, match[1]
        yield from within([match[1]], lambda parts: parts[0] + match[2])
    elif gold.startswith("\\$"):
        yield "no unit", True, gold[2:]
        yield from value_forms(gold[2:])
    elif match := re.fullmatch(r"\\text\{(.*)\}", gold):
        yield "plain text", True, match[1]
        yield "other text", False, r"\text{(A)}" if "(" in gold else r"\text{north}"
        if "(" not in gold:
            yield "anagram", False, match[1][::-1]
    elif match := re.fullmatch(r"(\d+)_\{?(\d)\}?", gold):
        yield "base in braces", True, f"{match[1]}_{{{match[2]}}}"
        yield "other base", False, f"{match[1]}_{{{int(match[2]) + 1}}}"
    elif match := MATRIX.fullmatch(gold):
        rows = [row.strip() for row in match[1].split("\\\\")]
        matrix = lambda parts: r"\begin{pmatrix} " + r" \\ ".join(parts) + r" \end{pmatrix}"
        yield "square brackets", True, gold.replace("pmatrix", "bmatrix")
        yield "order swapped", False, matrix(rows[::-1])
        yield from within(rows, matrix)
    elif "\\cup" in bare:
        parts = bare.split(" \\cup ")
        yield "order swapped", True, r" \cup ".join(parts[::-1])
        yield "one left out", False, parts[0]
        yield "other bracket", False, bare.replace(")", "]", 1)
    elif match := BRACKETED.fullmatch(bare):
        parts = [part.strip() for part in match[2].split(",")]
        join = lambda parts: match[1] + ", ".join(parts) + match[3]
        yield "order swapped", False, join(parts[::-1])
        yield "one left out", False, join(parts[:-1])
        if "infty" not in parts[-1]:
            yield "other bracket", False, bare[:-1] + ("]" if match[3] == ")" else ")")
        if match[1] + match[3] != "()" and "infty" not in bare:
            low, high = (r"\le" if end in "[]" else "<" for end in (match[1], match[3]))
            yield "inequality", True, f"{parts[0]} {low} x {high} {parts[1]}"
        yield from within(parts, join)
    elif "\\pm" in gold and "," not in gold:
        upper, lower = gold.replace("\\pm", "+"), gold.replace("\\pm", "-")
        yield "both signs", True, f"{lower}, {upper}"
        yield "one left out", False, upper
    elif re.fullmatch(r"[-\d, ]+,[-\d ]+", gold):
        parts = [part.strip() for part in gold.split(",")]
        yield "order swapped", True, ", ".join(parts[::-1])
        yield "one left out", False, ", ".join(parts[1:])
        yield from within(parts, ", ".join)
    elif gold.count("=") == 1:
        left, right = (side.strip() for side in gold.split("="))
        yield "sides swapped", True, f"{right} = {left}"
        yield "both sides doubled", True, f"2({left}) = 2({right})"
        yield from within([right], lambda parts: f"{left} = {parts[0]}")
    else:
        yield from value_forms(gold)


def spelling_forms(gold):
    yield "dfrac", gold.replace("\\frac", "\\dfrac")
    yield "spaced", re.sub(r"(?<=[\w}])([+=-])(?=[\w\\])", r" \1 ", gold)
    yield "cdot", re.sub(r"(?<=\d) ?(\\sqrt|\\pi)", r" \\cdot \1", gold)
    yield "braces", re.sub(r"(\^|\\sqrt)(\d|\\circ)", r"\1{\2}", gold)
    if "\\left" not in gold and "\\text" not in gold and gold.count("(") == gold.count(")"):
        yield "left and right", gold.replace("(", "\\left(").replace(")", "\\right)")


def cases(row):
    gold = row["answer"]
    yield "own solution", True, row["solution"]
    yield "itself", True, rf"So the result is $\boxed{{{gold}}}$."
    yield "unboxed", True, f"The final answer is ${gold}$."
    seen = {gold}
    spellings = ((kind, True, text) for kind, text in spelling_forms(gold))
    for kind, equal, text in [*spellings, *structure_forms(gold)]:
        if text not in seen:
            seen.add(text)
            yield kind, equal, rf"So the result is $\boxed{{{text}}}$."


with open(sys.argv[1], encoding="utf-8") as file:
    for row in map(json.loads, file):
        for kind, equal, reply in cases(row):
            print(json.dumps({"kind": kind, "equal": equal, "gold": row["answer"], "reply": reply}))
