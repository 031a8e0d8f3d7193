"""Grades a file of rewrites with Math-Verify, at its default settings."""

import json
import sys
import time

from math_verify import parse, verify


def accepts(gold, reply):
    return bool(verify(parse(f"${gold}$"), parse(reply)))


with open(sys.argv[1], encoding="utf-8") as file:
    cases = [json.loads(line) for line in file]
accepts("1", r"\boxed{\frac{2}{2}}")
start = time.perf_counter()
accepted = [accepts(case["gold"], case["reply"]) for case in cases]
print(json.dumps({"accepted": accepted, "seconds": time.perf_counter() - start}))
