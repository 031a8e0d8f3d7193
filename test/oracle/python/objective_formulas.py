"""The recipes' objectives that TRL does not have, written out for autograd.

A reply has tensors `logprobs`, `entropies`, `sampler` and `reference`, with a value
for each token. Each function gives the loss and every reply's advantage.
"""

import torch


def centred(values: list[float | None]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each value less the mean, or 0 if it is missing, and the population deviation."""
    known = torch.tensor([value for value in values if value is not None], dtype=torch.float64)
    mean = known.mean()
    less = torch.stack([(mean if value is None else value) - mean for value in values])
    return less, known.std(correction=0)


def surrogate(ratio: torch.Tensor, advantage: float) -> torch.Tensor:
    return torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)


def by_reply(groups: list[list[dict]]) -> tuple[torch.Tensor, list[float]]:
    losses, advantages = [], []
    for group in groups:
        less, deviation = centred([reply["reward"] for reply in group])
        scaled = (less / (deviation + 1e-8)).clamp(-1.2, 1.2) * (deviation >= 1e-8)
        for reply, advantage in zip(group, scaled.tolist()):
            ratio = (reply["logprobs"] - reply["sampler"]).clamp(-20, 20).exp()
            x = (reply["reference"] - reply["logprobs"]).clamp(-20, 20)
            kl = (x.exp() - x - 1).clamp(0, 0.05)
            losses.append(-(surrogate(ratio, advantage) - 0.3 * kl).mean())
            advantages.append(advantage)
    return torch.stack(losses).mean(), advantages


def by_action(groups: list[list[dict]]) -> tuple[torch.Tensor, list[float]]:
    losses, advantages = [], []
    for group in groups:
        columns = [centred([reply["parts"][name] for reply in group]) for name in ("a", "b")]
        a, b = (less / deviation.clamp(min=1e-8) for less, deviation in columns)
        decisions = []
        for reply, advantage in zip(group, (a + 0.5 * b).tolist()):
            x = reply["reference"] - reply["logprobs"]
            by_token = (reply["logprobs"] - reply["sampler"], x.exp() - x - 1, reply["entropies"])
            for moved, kl, entropy in zip(*(one.split(reply["actions"]) for one in by_token)):
                gain = surrogate(moved.sum().exp(), advantage)
                decisions.append(-gain + 0.3 * kl.sum() - 0.5 * entropy.sum())
            advantages.append(advantage)
        losses.append(torch.stack(decisions).mean())
    return torch.stack(losses).mean(), advantages


PLAIN = {"oldLogprobs": "sampler", "beta": 0.3, "weightedKl": False}
POPULATION = {"deviation": "population", "minDeviation": 1e-8}

FORMULAS = [
    (
        "population deviation, clamps and the sampler's log-probs",
        {
            "loss": {"type": "grpo", "maxKl": 0.05, **PLAIN},
            "advantages": {"epsilon": 1e-8, "clamp": 1.2, **POPULATION},
        },
        by_reply,
    ),
    (
        "a mean over actions, with GDPO's first stage alone",
        {
            "loss": {"type": "action_mean", "entropyBonus": 0.5, **PLAIN},
            "advantages": {"type": "gdpo", "batchStage": False, "epsilon": 0, **POPULATION},
        },
        by_action,
    ),
]
