"""Runs a user's Python rewards, calling them as TRL's GRPOTrainer does.

It answers reward-process.ts over the channel of lib/plugins/channel.ts. It is a
guard against accidents, not a sandbox.
"""

import asyncio
import functools
import importlib
import importlib.util
import inspect
import json
import math
import os
import select
import signal
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

CHANNEL = 3
NOT_COLUMNS = ("prompt", "completion", "completion_ids")
# What Python says when text is taken for a list of messages.
WANTS_MESSAGES = ("string indices must be integers", "'str' object has no attribute 'get'")


class Fault(Exception):
    """Its message is written for the user."""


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
    spec = importlib.util.spec_from_file_location(file.stem, path)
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


def has_messages(row):
    return not isinstance(row.get("prompt"), str) and any(
        isinstance(cell, list) and cell and isinstance(cell[0], dict) and "role" in cell[0]
        for cell in row.values()
    )


def score(function, question):
    first = question["inputs"][0]
    chosen = question["reward"].get("conversational")
    if chosen is not None:
        return call(function, question, chosen)
    if "episode" in first or has_messages(first["row"]):
        return call(function, question, True)
    # A TRL script often made messages of a file's text before it trained.
    try:
        return call(function, question, False)
    except (TypeError, AttributeError) as error:
        if not str(error).startswith(WANTS_MESSAGES):
            raise
    return call(function, question, True)


def call(function, question, conversational):
    # A copy, since a function may change its arguments and be called again.
    inputs = json.loads(json.dumps(question["inputs"]))
    verdicts = [{"parts": {}} for _ in inputs]

    def log_extra(column, values):
        for verdict, value in zip(verdicts, values):
            if hasattr(value, "__float__") and not isinstance(value, str):
                verdict["parts"][str(column)] = float(value) if math.isfinite(value) else None
            elif value is not None:
                notes = [verdict.get("reason"), f"{column}: {value}"]
                verdict["reason"] = "; ".join(filter(None, notes))

    rows = [{"gold": one["gold"], **one["row"]} for one in inputs]
    arguments = {key: [row[key] for row in rows] for key in rows[0] if key not in NOT_COLUMNS}
    arguments.update(
        prompts=[one["messages"] if conversational else text_of(one) for one in inputs],
        completions=[messages_of(one) if conversational else one["reply"] for one in inputs],
        completion_ids=[one.get("ids") for one in inputs],
        trainer_state=trainer_state(question),
        log_extra=log_extra,
        log_metric=lambda name, value: log_extra(name, [value] * len(inputs)),
    )
    scores = function(**accepted(function, arguments))
    if inspect.isawaitable(scores):
        scores = event_loop().run_until_complete(scores)

    listed = hasattr(scores, "__iter__") and not isinstance(scores, (str, dict))
    scores = list(scores) if listed else scores
    if not listed or len(scores) != len(inputs):
        given = len(scores) if listed else repr(scores)[:60]
        raise Fault(f"it must return a list of {len(inputs)} scores, one for each reply, not {given}.")
    return [{**verdict, **outcome_of(value)} for verdict, value in zip(verdicts, scores)]


def text_of(one):
    prompt = one["row"].get("prompt")
    return prompt if isinstance(prompt, str) else one["prompt"]


def messages_of(one):
    if "episode" in one:
        return one["episode"]["transcript"]
    return [{"role": "assistant", "content": one["reply"]}]


def trainer_state(question):
    """The fields of transformers' TrainerState that mean something here."""
    return SimpleNamespace(
        global_step=max(0, question.get("step", 1) - 1),
        max_steps=question.get("steps", 0),
        log_history=[],
        is_local_process_zero=True,
        is_world_process_zero=True,
    )


def accepted(function, arguments):
    parameters = inspect.signature(function).parameters
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        return arguments
    return {key: value for key, value in arguments.items() if key in parameters}


@functools.lru_cache(maxsize=None)
def event_loop():
    """One for good, since a client that a function keeps is bound to its loop."""
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def outcome_of(value):
    if value is None:
        return {"score": None}
    if hasattr(value, "__float__") and not isinstance(value, str) and not math.isinf(value):
        return {"score": None if math.isnan(value) else float(value)}
    error = f'it returned {repr(value)[:60]}. Return a finite number, or None for "cannot score".'
    return {"score": None, "error": error}


def explain(error, path, shown=set()):
    """One line for the grade. The traceback is printed once for each place."""
    if isinstance(error, Fault):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == path]
    line = own[-1].lineno if own else None
    if own and (type(error), line) not in shown:
        shown.add((type(error), line))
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
