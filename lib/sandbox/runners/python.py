"""Runs one Python program and its tests. supervise.ts describes the exchange."""

import ast
import atexit
import json
import os
import random
import sys

CHANNEL = 3
RUNNER = os.getpid()
SOURCES = {}


def say(line, write=os.write, getpid=os.getpid):
    # A child that the program forked may come back this way.
    if getpid() == RUNNER:
        write(CHANNEL, f"{line}\n".encode())


def end():
    if os.getpid() == RUNNER:
        say("end")
        os.read(CHANNEL, 1)


def parse(source, name):
    SOURCES[name] = source
    return ast.parse(source, name)


def show(error):
    """Prints a traceback that has the program's lines, and none of ours."""
    if isinstance(error, MemoryError):
        say("memory")
    import linecache
    import traceback

    for name, source in SOURCES.items():
        linecache.cache[name] = (0, None, source.splitlines(True), name)
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename not in SOURCES:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames, file=sys.__stderr__)


def run_source(source, names, echo):
    tree = parse(source, "program.py")
    last = None
    if echo and tree.body and isinstance(tree.body[-1], ast.Expr):
        last = ast.Expression(tree.body.pop().value)
    exec(compile(tree, "program.py", "exec"), names)
    if last:
        sys.displayhook(eval(compile(last, "program.py", "eval"), names))


def run_test(code, names, file):
    """Also runs the tests that the code only defines, for pytest or unittest."""
    tree = parse(code, file)
    if "unittest" in code:
        import unittest

        unittest.main = lambda *arguments, **options: None
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            node.left, *node.comparators = map(guarded, [node.left, *node.comparators])
    names["__comparable__"] = comparable
    exec(compile(tree, file, "exec"), names)
    for node in tree.body:
        name = getattr(node, "name", "")
        if isinstance(node, ast.ClassDef):
            run_class(names[name])
        elif name.startswith("test") and not is_used(name, tree):
            call(names[name])


def guarded(operand):
    if not isinstance(operand, ast.Call):
        return operand
    guard = ast.copy_location(ast.Name("__comparable__", ast.Load()), operand)
    return ast.copy_location(ast.Call(guard, [operand], []), operand)


def comparable(value):
    """Policies learn to return what is equal to anything, which passes any test."""
    parts = value if type(value) in (list, tuple) else ()
    if any((part == object()) is True for part in (value, *parts)):
        raise AssertionError("The result claims to be equal to anything.")
    return value


def is_used(name, tree):
    return any(getattr(node, "id", None) == name for node in ast.walk(tree))


def run_class(kind):
    unittest = sys.modules.get("unittest")
    if unittest and issubclass(kind, unittest.TestCase):
        suite = unittest.TestLoader().loadTestsFromTestCase(kind)
        count = suite.countTestCases()
        result = unittest.TestResult()
        suite.run(result)
        faults = [text for _, text in result.errors + result.failures + result.skipped]
        if faults or result.testsRun < count:
            raise AssertionError("\n".join(faults) or "Not every test ran.")
    elif kind.__name__.startswith("Test"):
        for name in dir(kind):
            if name.startswith("test"):
                test = kind()
                getattr(test, "setup_method", lambda: None)()
                call(getattr(test, name))


def call(test):
    result = test()
    if hasattr(result, "__await__"):
        import asyncio

        asyncio.run(result)


def main():
    os.set_inheritable(CHANNEL, False)
    say("ready")
    with open(CHANNEL, "rb", closefd=False) as channel:
        order = json.loads(channel.readline())
    tests = order["tests"]
    random.seed(0)

    # Under test, a program is imported, so its own demonstration does not run.
    program = type(sys)("program" if tests else "__main__")
    sys.modules["runner"] = sys.modules["__main__"]
    sys.modules["__main__"] = sys.modules["program"] = program
    sys.argv = [program.__dict__.setdefault("__file__", "program.py")]
    # The program may rebind a built-in, as `exec`, but not ours.
    globals().update({key: getattr(__builtins__, key) for key in ("exec", "compile")})
    if not tests:
        atexit.register(end)

    try:
        run_source(order["source"], vars(program), order["echo"])
    except BaseException as error:
        if isinstance(error, SystemExit) and not tests:
            raise
        show(error)
        sys.exit(1)
    if not tests:
        return

    program.__name__ = "__main__"
    for number, test in enumerate(tests, 1):
        try:
            run_test(test["code"], vars(program), f"test_{number}.py")
            say(test["token"])
        except BaseException as error:
            show(error)
    try:
        sys.stdout.flush()
    finally:
        end()
        os._exit(0)


main()
