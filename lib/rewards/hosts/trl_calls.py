"""Calls a reward function on one group, as TRL's GRPOTrainer does on a batch."""

import asyncio
import functools
import inspect
import json
import math
from types import SimpleNamespace

NOT_COLUMNS = ("prompt", "completion", "completion_ids")
# What Python says when text is taken for a list of messages.
WANTS_MESSAGES = ("string indices must be", "string index out of range", "'str' object has no attribute 'get'")
TAKE_MESSAGES = []


class Fault(Exception):
    """Its message is written for the user."""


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
    if "episode" in first or has_messages(first["row"]) or function in TAKE_MESSAGES:
        return call(function, question, True)
    # A TRL script often made messages of a file's text before it trained.
    try:
        return call(function, question, False)
    except (TypeError, IndexError, AttributeError) as error:
        if not str(error).startswith(WANTS_MESSAGES):
            raise
        # Text that is empty fails for a function of either kind.
        empty = isinstance(error, IndexError) and error
    if empty and not indexes_messages(function, question):
        raise empty
    outcomes = call(function, question, True)
    TAKE_MESSAGES.append(function)
    return outcomes


def indexes_messages(function, question):
    inputs = [{**one, "reply": one["reply"] or "x"} for one in question["inputs"]]
    try:
        call(function, {**question, "inputs": inputs}, False)
    except Exception as error:
        return isinstance(error, (TypeError, AttributeError)) and str(error).startswith(WANTS_MESSAGES)
    return False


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
