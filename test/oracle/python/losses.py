"""Writes TRL's advantages, losses and d loss / d log-prob on given log-probs.

The current policy is far enough from the old one that both clips bind. Each
case holds one list of gradients for each reply, group after group.

Usage: losses.py MODEL_FOLDER OUTPUT_JSON
"""

import random
import sys
from pathlib import Path

import torch
from reference_io import write_json
from torch.nn.utils.rnn import pad_sequence
from trl_step import LOSSES, make_groups, make_trainer


def add_logprobs(replies: list[dict]) -> None:
    stream = random.Random(1)
    for reply in replies:
        logprobs = [round(stream.uniform(-5, -1), 3) for _ in reply["ids"]]
        reply["logprobs"] = logprobs
        for name in ("oldLogprobs", "referenceLogprobs"):
            reply[name] = [round(x + stream.uniform(-0.6, 0.6), 3) for x in logprobs]


def loss_case(model_folder: Path, groups: list[dict], settings: dict) -> dict:
    replies = [reply for group in groups for reply in group["replies"]]

    def padded(name: str) -> torch.Tensor:
        return pad_sequence([torch.tensor(reply[name]) for reply in replies], batch_first=True)

    trainer = make_trainer(
        model_folder, groups, settings, per_device_train_batch_size=len(replies)
    )
    trainer.model.train()
    trainer.current_gradient_accumulation_steps = 1
    inputs = trainer._generate_and_score_completions([{"prompt": "unused"} for _ in replies])
    inputs["old_per_token_logps"] = padded("oldLogprobs")
    inputs["ref_per_token_logps"] = padded("referenceLogprobs")

    # The given log-probs take the place of the model's.
    logprobs = padded("logprobs").requires_grad_()
    entropies = torch.zeros_like(logprobs)
    trainer._get_per_token_logps_and_entropies = lambda *_, **__: (logprobs, entropies, None)
    loss = trainer.compute_loss(trainer.model, inputs)
    loss.backward()

    metrics = trainer._metrics["train"]
    clipped = [metrics[f"clip_ratio/{side}_mean"][-1] for side in ("low", "high")]
    assert min(clipped) > 0, "Both clips must bind."
    return {
        "settings": settings,
        "useBiasCorrectionKl": trainer.args.use_bias_correction_kl,
        "advantages": inputs["advantages"].tolist(),
        "loss": loss.item(),
        "clippedShare": sum(clipped),
        "gradients": [
            row[: len(reply["ids"])].tolist() for row, reply in zip(logprobs.grad, replies)
        ],
    }


if __name__ == "__main__":
    model_folder, output = map(Path, sys.argv[1:])
    torch.set_num_threads(1)
    groups = make_groups()
    add_logprobs([reply for group in groups for reply in group["replies"]])
    cases = [loss_case(model_folder, groups, settings) for settings in LOSSES]
    write_json(output, {"groups": groups, "cases": cases})
