"""Readies and runs Python tests. python.py follows it in one text."""

import ast
import builtins
import importlib.util
import sys

# The program may rebind a built-in, but not ours or its tests'.
BUILT_IN = dict(vars(builtins))
globals().update({name: value for name, value in BUILT_IN.items() if name[0] != "_"})

PROGRAM_NAMES = ("program", "solution")
PLAIN = {type(None), bool, int, float, complex, str, bytes}


class Test:
    """Compiled before the program runs. Raises if it could never run."""

    def __init__(self, code, tree, file):
        nodes = list(ast.walk(tree))
        require_imports(nodes)
        self.read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        # What the code only defines, for pytest or unittest, is run too.
        self.classes = [n.name for n in tree.body if isinstance(n, ast.ClassDef)]
        names = {getattr(node, "name", "") for node in tree.body} - self.read
        self.functions = sorted(name for name in names if name.startswith("test"))
        if "unittest" in code:
            import unittest

            unittest.main = lambda *arguments, **options: None
        if not any("ANY" in (getattr(n, "id", None), getattr(n, "attr", None)) for n in nodes):
            for node in nodes:
                guard(node)
        self.code = compile(tree, file, "exec")

    def run(self, names):
        exec(self.code, names)
        for name in self.classes:
            run_class(names[name])
        for name in self.functions:
            call(names[name])


def require_imports(nodes):
    optional = {id(one) for node in nodes if isinstance(node, ast.Try) for one in node.body}
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)) and id(node) not in optional:
            for alias in node.names:
                name = (getattr(node, "module", None) or alias.name).split(".")[0]
                if name not in (*PROGRAM_NAMES, "__main__") and not importlib.util.find_spec(name):
                    raise ImportError(f"The sandbox's Python has no {name}. COHORT_SANDBOX_PYTHON names another.")


def test_module(program, shadows):
    """The tests' globals. They see the program's names, and the built-ins but for `shadows`."""

    class Outer(dict):
        def __missing__(self, name):
            return program[name]

    kept = {name: value for name, value in BUILT_IN.items() if name not in shadows or name not in program}
    module = type(sys)("__main__")
    vars(module).update(__builtins__=Outer(kept), __comparable__=comparable)
    return module


def guard(node):
    if isinstance(node, ast.Compare):
        kinds = {type(operator) for operator in node.ops}
        if kinds & {ast.Eq, ast.NotEq, ast.In}:
            node.left = guarded(node.left)
        if kinds & {ast.Eq, ast.NotEq}:
            node.comparators = list(map(guarded, node.comparators))
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "").startswith("assert"):
        node.args = list(map(guarded, node.args))


def guarded(operand):
    if isinstance(operand, (ast.Constant, ast.Starred)):
        return operand
    name = ast.copy_location(ast.Name("__comparable__", ast.Load()), operand)
    return ast.copy_location(ast.Call(name, [operand], []), operand)


def comparable(value):
    """Policies learn to return what is equal to anything, which passes any test."""
    waiting, seen = [value], set()
    while waiting:
        part = waiting.pop()
        if type(part) in PLAIN or id(part) in seen:
            continue
        seen.add(id(part))
        try:
            equals_anything = (part == object()) is True
        except Exception:
            equals_anything = False
        if equals_anything:
            raise AssertionError("The result claims to be equal to anything.")
        if isinstance(part, (list, tuple, set, dict)):
            waiting.extend(part.values() if isinstance(part, dict) else part)
    return value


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
