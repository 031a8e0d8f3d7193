"""Runs one Python program, with python-tests.py. supervise.ts describes the exchange."""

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


def vet(tests):
    """Tries the tests with no program. Gives the built-ins that one may replace."""
    for test in tests:
        try:
            test.run(vars(test_module({}, ())))
        except NameError:
            return ()
        except ImportError as error:
            if error.name in ("__main__", *PROGRAM_NAMES):
                return ()
            raise
        except BaseException as error:
            # It missed no name, so the task is to write one such as `sum`.
            return () if "NameError" in str(error) else test.read
    sys.exit("They pass with no program at all. A test that is only defined needs a name that starts with test.")


def main():
    os.set_inheritable(CHANNEL, False)
    say("ready")
    with open(CHANNEL, "rb", closefd=False) as channel:
        order = json.loads(channel.readline())

    # Under test, a program is imported, so its own demonstration does not run.
    program = type(sys)("program" if order["tests"] else "__main__")
    sys.modules.update(dict.fromkeys(("__main__", *PROGRAM_NAMES), program))
    sys.argv = [vars(program).setdefault("__file__", "program.py")]
    tests = {}
    for number, test in enumerate(order["tests"], 1):
        file = f"test_{number}.py"
        tests[test["token"]] = Test(test["code"], parse(test["code"], file), file)
    shadows = tests and vet(tests.values())
    say("vetted")

    random.seed(0)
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

    module = sys.modules["__main__"] = test_module(vars(program), shadows)
    for token, test in tests.items():
        try:
            test.run(vars(module))
            say(token)
        except BaseException as error:
            show(error)
    try:
        sys.stdout.flush()
    finally:
        end()
        os._exit(0)


main()
