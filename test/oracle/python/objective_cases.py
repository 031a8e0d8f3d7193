"""Each case of `objectives.py`: a job's options, and what TRL calls them.

`correction` is TRL's vLLM correction, as (mode, least, most). An `onPolicy` case
has no old log-probs, as in a step of one update.
"""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    job: dict
    trl: dict
    correction: tuple | None = None
    on_policy: bool = False


def loss(name: str, ours: dict | None = None, **trl) -> Case:
    return Case(name, {"loss": ours or {"type": name}}, trl or {"loss_type": name})


def corrected(level: str, mode: str, on_policy=False, ours=None, **trl) -> Case:
    bounds = {"min": 0.7, "max": 1.3}
    job = {"correction": {"when": "always", "level": level, "mode": mode, **bounds}}
    name = " ".join([*(ours or {}).values(), "corrected by", level, mode])
    return Case(
        name + (", on policy" if on_policy else ""),
        job | {"loss": ours or {}},
        trl,
        (f"{level}_{mode}", *bounds.values()),
        on_policy,
    )


SEQUENCE = {"importance_sampling_level": "sequence"}
GSPO = {"loss_type": "grpo", "epsilon": 3e-4, **SEQUENCE}
GDPO = {"multi_objective_aggregation": "normalize_then_sum"}

GRPO_CASES = [
    *(loss(name) for name in ("dapo", "grpo", "bnpo", "dr_grpo", "sapo", "vespo")),
    loss("luspo", loss_type="luspo", **SEQUENCE),
    loss("luspo by token", {"type": "luspo", "ratio": "token"}, loss_type="luspo"),
    loss("gspo", {"type": "gspo", "epsilonHigh": 4e-4}, epsilon_high=4e-4, **GSPO),
    loss("dapo by sequence, with KL", {"ratio": "sequence", "beta": 0.3}, beta=0.3, **SEQUENCE),
    loss("cispo", {"type": "cispo", "epsilonHigh": 1.2}, loss_type="cispo", epsilon_high=1.2),
    loss(
        "sapo by sequence",
        {"type": "sapo", "ratio": "sequence", "temperaturePos": 2, "temperatureNeg": 5},
        loss_type="sapo",
        sapo_temperature_pos=2,
        sapo_temperature_neg=5,
        **SEQUENCE,
    ),
    loss(
        "three clips",
        {"epsilon": 0.1, "epsilonHigh": 0.28, "delta": 1.5},
        epsilon=0.1,
        epsilon_high=0.28,
        delta=1.5,
    ),
    loss("a dual clip below the upper", {"delta": 1.1}, delta=1.1),
    loss("KL", {"type": "grpo", "beta": 0.3}, loss_type="grpo", beta=0.3),
    loss("plain k3", {"beta": 0.3, "weightedKl": False}, beta=0.3, use_bias_correction_kl=False),
    loss("entropy bonus", {"type": "grpo", "entropyBonus": 2}, loss_type="grpo", entropy_coef=2),
    loss(
        "entropy mask, bonus and KL",
        {"topEntropyShare": 0.3, "entropyBonus": 2, "beta": 0.3},
        top_entropy_quantile=0.3,
        entropy_coef=2,
        beta=0.3,
    ),
    loss(
        "entropy mask by sequence",
        {"topEntropyShare": 0.5, "ratio": "sequence"},
        top_entropy_quantile=0.5,
        **SEQUENCE,
    ),
    loss("off-policy mask", {"offPolicyThreshold": 0.05}, off_policy_mask_threshold=0.05),
    *(
        loss(
            f"{name} without cut-off replies",
            {"type": name, "maskCutOff": True},
            loss_type=name,
            mask_truncated_completions=True,
        )
        for name in ("dapo", "grpo")
    ),
    *(corrected(level, mode) for level in ("token", "sequence") for mode in ("truncate", "mask")),
    corrected("sequence", "truncate", True),
    corrected("token", "mask", True, {"type": "gspo"}, **GSPO),
    corrected("token", "mask", False, {"type": "vespo"}, loss_type="vespo"),
    corrected("token", "truncate", True, {"type": "vespo"}, loss_type="vespo"),
    Case("batch scaling", {"advantages": {"scale": "batch"}}, {"scale_rewards": "batch"}),
    Case("no scaling", {"advantages": {"scale": "none"}}, {"scale_rewards": "none"}),
    Case("GDPO", {"advantages": "gdpo"}, GDPO),
    Case("length penalty", {"lengthPenalty": {"tokens": 6, "weight": 0.5}}, {}),
    Case("GDPO with it", {"advantages": "gdpo", "lengthPenalty": {"tokens": 6, "weight": 2}}, GDPO),
]

# TRL's RLOO takes one ratio for a reply, the product of its tokens'.
RLOO_LOSS = {"loss": {"type": "luspo", "ratio": "action"}}
RLOO_CASES = [
    Case("RLOO", RLOO_LOSS | {"advantages": "rloo"}, {}),
    Case(
        "RLOO, normalised",
        RLOO_LOSS | {"advantages": {"type": "rloo", "scale": "batch"}},
        {"normalize_advantages": True},
    ),
]

# Four updates on one batch, by TRL's whole loop.
PASSES = Case(
    "four passes",
    {
        "steps": 1,
        "batch": {"prompts": 3, "replies": 4, "passes": 4},
        "loss": {"beta": 0.1},
        "optimizer": {"learningRate": 0.01, "epsilon": 1e-4, "schedule": "linear"},
    },
    {
        "beta": 0.1,
        "num_iterations": 4,
        "max_steps": 4,
        "learning_rate": 0.01,
        "adam_epsilon": 1e-4,
        "max_grad_norm": 1.0,
        "logging_steps": 1,
    },
)
