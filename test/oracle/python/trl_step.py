"""One step of TRL's own GRPOTrainer, on replies and rewards that are given."""

import random
import tempfile
from pathlib import Path

import torch
from datasets import Dataset
from peft import set_peft_model_state_dict
from reference_io import load_model, lora_config, lora_gradients
from transformers import AutoTokenizer, PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

LOSSES = [
    {"type": kind, "epsilon": 0.2, "beta": beta}
    for kind in ("dapo", "grpo")
    for beta in (0.0, 0.1)
]
# The second group is flat.
REWARDS = [[1.0, 0.0, 0.0, 1.0], [1.0, 1.0, 1.0, 1.0], [0.25, -1.0, 2.0, 0.5]]


def make_groups() -> list[dict]:
    stream = random.Random(0)

    def draw(count: int) -> list[int]:
        return [stream.randrange(256) for _ in range(count)]

    system = draw(5)
    return [
        {
            "promptIds": system + draw(stream.randint(2, 9)),
            "replies": [
                {"ids": draw(stream.randint(1, 9)), "reward": reward} for reward in rewards
            ],
        }
        for rewards in REWARDS
    ]


def make_trainer(model_folder: Path, groups: list[dict], loss: dict, **config) -> GRPOTrainer:
    prompt_ids = [group["promptIds"] for group in groups for _ in group["replies"]]
    replies = [reply for group in groups for reply in group["replies"]]

    def rollout(prompts, trainer) -> dict:
        reply_ids = [reply["ids"] for reply in replies]
        return {"prompt_ids": prompt_ids, "completion_ids": reply_ids, "logprobs": None}

    def reward(**_) -> list[float | None]:
        return [reply["reward"] for reply in replies]

    trainer = GRPOTrainer(
        model=load_model(model_folder),
        processing_class=AutoTokenizer.from_pretrained(model_folder),
        peft_config=lora_config(),
        train_dataset=Dataset.from_list([{"prompt": "unused"} for _ in groups]),
        rollout_func=rollout,
        reward_funcs=reward,
        args=GRPOConfig(
            loss_type=loss["type"],
            epsilon=loss["epsilon"],
            beta=loss["beta"],
            num_generations=len(groups[0]["replies"]),
            max_steps=1,
            max_grad_norm=0.0,
            bf16=False,
            use_cpu=True,
            output_dir=tempfile.gettempdir(),
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **config,
        ),
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


class KeepGradients(TrainerCallback):
    def __init__(self, prefix: str, tensors: dict) -> None:
        self.prefix, self.tensors = prefix, tensors

    def on_pre_optimizer_step(self, *args, model, **kwargs) -> None:
        self.tensors |= lora_gradients(model, self.prefix)


def trl_steps(
    model_folder: Path, adapter: dict[str, torch.Tensor], temperature: float
) -> tuple[dict, dict[str, torch.Tensor]]:
    """The loss and the LoRA gradients of one step, for each of LOSSES."""
    groups, cases, tensors = make_groups(), [], {}
    for loss in LOSSES:
        trainer = make_trainer(
            model_folder,
            groups,
            loss,
            temperature=temperature,
            per_device_train_batch_size=4,
            gradient_accumulation_steps=3,
        )
        # Set afterwards, or TRL would take this adapter as the KL's reference.
        set_peft_model_state_dict(trainer.model, adapter)
        prefix = f"trl-{loss['type']}-{loss['beta']}"
        trainer.add_callback(KeepGradients(prefix, tensors))
        value = trainer.train().training_loss
        cases.append({"settings": loss, "loss": value, "gradient": prefix})
    return {"groups": groups, "cases": cases}, tensors
