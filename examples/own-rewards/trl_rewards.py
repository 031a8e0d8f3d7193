"""A reward as TRL's GRPOTrainer takes it. `answer` is a column of the data."""

import re


def last_number(completions, answer, log_metric, **kwargs):
    numbers = [re.findall(r"-?\d+", completion[0]["content"]) for completion in completions]
    log_metric("has_number", sum(map(bool, numbers)) / len(numbers))
    return [float(found[-1:] == [str(gold)]) for found, gold in zip(numbers, answer)]
