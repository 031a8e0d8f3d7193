"""The program that runs a user's Python rewards.

It answers reward-process.ts over the channel of lib/plugins/channel.ts. It is a
guard against accidents, not a sandbox.
"""

import functools
import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import select
import signal
import sys
import traceback
from pathlib import Path

from trl_calls import Fault, score

CHANNEL = 3
SHOWN = set()


@functools.lru_cache(maxsize=None)
def import_file(path):
    file = Path(path)
    sys.path[0] = str(file.parent)
    sys.argv = [path]
    packages = []
    for folder in file.parents:
        if not (folder / "__init__.py").exists():
            break
        packages.insert(0, folder.name)
    if packages:
        sys.path.insert(1, str(file.parents[len(packages)]))
        return importlib.import_module(".".join([*packages, file.stem]))
    # Named, since Python would find no loader for a name that ends in .PY.
    loader = importlib.machinery.SourceFileLoader(file.stem, path)
    spec = importlib.util.spec_from_file_location(file.stem, path, loader=loader)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return module


@functools.lru_cache(maxsize=None)
def find_function(path, name):
    module = import_file(path)
    found = {
        key: value
        for key, value in vars(module).items()
        if not key.startswith("_") and takes_completions(value)
    }
    if name is None and len(found) == 1:
        return next(iter(found.values()))
    for key in [name] if name else ["reward", Path(path).stem]:
        if callable(getattr(module, key, None)):
            return getattr(module, key)
    if not found:
        raise Fault("it has no function like `def reward(completions, **kwargs)`.")
    missing = f"it has no function {name}" if name else "it has several rewards"
    choices = " or ".join(f"{Path(path).name}:{key}" for key in found)
    raise Fault(f"{missing}. Name one, as {choices}.")


def takes_completions(value):
    if not callable(value) or inspect.isclass(value):
        return False
    try:
        return bool({"completions", "completion_ids"} & set(inspect.signature(value).parameters))
    except (TypeError, ValueError):
        return False


def explain(error, path):
    """One line for the grade. The traceback is printed once for each place."""
    if isinstance(error, Fault):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == path]
    line = own[-1].lineno if own else None
    if own and (type(error), line) not in SHOWN:
        SHOWN.add((type(error), line))
        traceback.print_exception(type(error), error, error.__traceback__, frames.index(own[0]) - len(frames))
    text = " ".join(f"{type(error).__name__}: {error}"[:1000].split())
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    if line:
        text += f" ({Path(path).name}, line {line})"
    if isinstance(error, ModuleNotFoundError):
        text += f". Install it for {sys.executable}, or name another interpreter in COHORT_PYTHON."
    return text


def end_with_parent():
    """A process of its own watches, as a thread stands still in a long regex."""
    if os.fork() == 0:
        watch = select.poll()
        watch.register(CHANNEL, select.POLLHUP)
        watch.poll()
        os.killpg(0, signal.SIGKILL)


def main():
    os.set_inheritable(CHANNEL, False)
    end_with_parent()
    with open(CHANNEL, "rb") as questions, open(CHANNEL, "wb", closefd=False) as answers:
        for line in questions:
            envelope = json.loads(line)
            question = envelope["question"]
            path = question["reward"]["path"]
            try:
                function = find_function(path, question["reward"].get("function"))
                answer = {"result": score(function, question) if "inputs" in question else "group"}
            except BaseException as error:
                answer = {"error": explain(error, path)}
            answers.write(json.dumps({"id": envelope["id"], "answer": answer}).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    main()
