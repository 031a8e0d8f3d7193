"""Writes each objective's advantages, loss and LoRA gradient on the tiny llama.

The old and the sampler's log-probs are far enough from the model's that every clip
binds. To keep the files small, a gradient is every STRIDE-th of its values, with
the matrices in the order of their names.

Usage: objectives.py MODEL_FOLDER ORACLE_FOLDER
"""

import random
import sys
import tempfile
from pathlib import Path

import torch
from datasets import Dataset
from objective_cases import GRPO_CASES, PASSES, RLOO_CASES, Case
from objective_formulas import FORMULAS
from peft import get_peft_model, set_peft_model_state_dict
from reference_io import load_model, lora_config, lora_gradients, next_token_logprobs, write_json
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, PrinterCallback
from trl import GRPOConfig, GRPOTrainer, RLOOConfig, RLOOTrainer
from trl.rewards import get_soft_overlong_punishment

STRIDE = 23
TEMPERATURE = 0.7
MAX_TOKENS = 10
WEIGHTS = {"a": 1.0, "b": 0.5}
# A reward is missing, then a group is flat, then a reply has no reward at all.
PARTS = [
    [(1.0, 0.2), (0.0, None), (0.0, 0.8), (1.0, 0.6)],
    [(1.0, 0.5)] * 4,
    [(0.25, 1.0), (-1.0, 0.0), (None, None), (2.0, -3.0)],
]

model_folder, output = map(Path, sys.argv[1:])
adapter = load_file(output / "llama" / "adapter" / "adapter_model.safetensors")
tokenizer = AutoTokenizer.from_pretrained(model_folder)
model = get_peft_model(load_model(model_folder), lora_config())
set_peft_model_state_dict(model, adapter)


def scores(prompt_ids: list[int], ids: list[int]) -> dict[str, torch.Tensor]:
    rows = next_token_logprobs(model, prompt_ids + ids, TEMPERATURE)[len(prompt_ids) - 1 :]
    return {"logprobs": rows[range(len(ids)), ids], "entropies": -(rows.exp() * rows).sum(-1)}


def make_groups() -> list[dict]:
    stream = random.Random(2)

    def draw(count: int) -> list[int]:
        return [stream.randrange(256) for _ in range(count)]

    def moved(values: list[float], whole: float, each: float) -> list[float]:
        shift = stream.uniform(-whole, whole)
        return [round(value + shift + stream.uniform(-each, each), 3) for value in values]

    def reply(prompt_ids: list[int], parts: tuple, finished: bool) -> dict:
        ids = draw(stream.randint(1, 7)) + [tokenizer.eos_token_id]
        ids = ids if finished else draw(MAX_TOKENS)
        old = moved(scores(prompt_ids, ids)["logprobs"].tolist(), 0.35, 0.5)
        known = [w * part for w, part in zip(WEIGHTS.values(), parts) if part is not None]
        return {
            "ids": ids,
            "finished": finished,
            "actions": [min(3, len(ids) - start) for start in range(0, len(ids), 3)],
            "reward": sum(known) if known else None,
            "parts": dict(zip(WEIGHTS, parts)),
            "old": old,
            "sampler": moved(old, 0.05, 0.45),
        }

    prompts = [draw(stream.randint(3, 8)) for _ in PARTS]
    return [
        {"promptIds": ids, "replies": [reply(ids, parts, i != 1) for i, parts in enumerate(group)]}
        for ids, group in zip(prompts, PARTS)
    ]


groups = make_groups()
replies = [reply for group in groups for reply in group["replies"]]
prompt_ids = [group["promptIds"] for group in groups for _ in group["replies"]]
reply_ids = [reply["ids"] for reply in replies]


def padded(name: str) -> torch.Tensor:
    return pad_sequence([torch.tensor(reply[name]) for reply in replies], batch_first=True)


def make_trainer(case: Case, trainer_class=GRPOTrainer, config_class=GRPOConfig, **more):
    def part(name: str):
        return lambda **_: [reply["parts"][name] for reply in replies]

    rewards, weights = [part(name) for name in WEIGHTS], list(WEIGHTS.values())
    if penalty := case.job.get("lengthPenalty"):
        punish = get_soft_overlong_punishment(MAX_TOKENS, penalty["tokens"])
        # A reply that no reward could score is not ranked by its length alone.
        pairs = list(zip(replies, punish(reply_ids)))
        rewards.append(lambda **_: [None if one["reward"] is None else x for one, x in pairs])
        weights.append(penalty["weight"])
    config = {
        "beta": 0.0,
        "reward_weights": weights,
        "temperature": TEMPERATURE,
        "max_completion_length": MAX_TOKENS,
        "num_generations": len(PARTS[0]),
        "per_device_train_batch_size": len(replies),
        "bf16": False,
        "use_cpu": True,
        "output_dir": tempfile.gettempdir(),
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
    trainer = trainer_class(
        model=load_model(model_folder),
        processing_class=tokenizer,
        peft_config=lora_config(),
        train_dataset=Dataset.from_list([{"prompt": "unused"} for _ in groups]),
        reward_funcs=rewards,
        args=config_class(**config | case.trl),
        **more,
    )
    trainer.remove_callback(PrinterCallback)
    # Set afterwards, or TRL would take this adapter as the KL's reference.
    set_peft_model_state_dict(trainer.model, adapter)
    trainer.model.train()
    trainer.current_gradient_accumulation_steps = 1
    return trainer


def rollout(prompts, trainer) -> dict:
    return {"prompt_ids": prompt_ids, "completion_ids": reply_ids, "logprobs": None}


def scored_batch(trainer) -> dict:
    return trainer._generate_and_score_completions([{"prompt": "unused"} for _ in replies])


cases, gradients = [], {}


def keep(name: str, job: dict, trained, loss: torch.Tensor, **values) -> None:
    trained.zero_grad()
    loss.backward()
    by_name = sorted(lora_gradients(trained, "").items())
    gradients[name] = torch.cat([one.flatten() for _, one in by_name])[::STRIDE].clone()
    cases.append({"name": name, "job": job, "loss": loss.item(), **values})


def grpo_case(case: Case) -> None:
    trainer = make_trainer(case, rollout_func=rollout)
    inputs = scored_batch(trainer)
    inputs["sampling_per_token_logps"] = padded("sampler")
    if not case.on_policy:
        inputs["old_per_token_logps"] = padded("old")
    if case.correction:
        trainer.use_vllm = trainer.vllm_importance_sampling_correction = True
        for name, value in zip(("mode", "clip_min", "clip_max"), case.correction):
            setattr(trainer, f"vllm_importance_sampling_{name}", value)
    loss = trainer.compute_loss(trainer.model, inputs)

    binding = ("clip_ratio/low_mean", "clip_ratio/high_mean", "cispo_clip_ratio")
    binding = () if case.on_policy else binding
    metrics = trainer._metrics["train"]
    for name in (*binding, "sampling/frac_modified_importance_sampling_ratio"):
        unreachable = name == "clip_ratio/high_mean" and case.trl.get("delta", 2) < 1.2
        assert unreachable or metrics.get(name, [1])[-1] > 0, f"{case.name}: {name} is 0."
    advantages = inputs["advantages"].tolist()
    keep(case.name, case.job, trainer.model, loss, advantages=advantages, onPolicy=case.on_policy)


def rloo_case(case: Case) -> None:
    trainer = make_trainer(case, RLOOTrainer, RLOOConfig)
    trainer._generate = lambda prompts: (prompt_ids, reply_ids, ["" for _ in replies])
    inputs = scored_batch(trainer) | {"old_logps": padded("old").sum(1)}
    loss = trainer.compute_loss(trainer.model, inputs)
    assert trainer._metrics["train"]["clip_ratio/region_mean"][-1] > 0
    keep(case.name, case.job, trainer.model, loss, advantages=inputs["advantages"].tolist())


def formula_case(name: str, job: dict, formula) -> None:
    def scored(ids: list[int], reply: dict) -> dict:
        with torch.no_grad(), model.disable_adapter():
            reference = scores(ids, reply["ids"])["logprobs"]
        given = {"sampler": torch.tensor(reply["sampler"]), "reference": reference}
        return reply | given | scores(ids, reply["ids"])

    loss, advantages = formula(
        [[scored(group["promptIds"], reply) for reply in group["replies"]] for group in groups]
    )
    keep(name, job, model, loss, advantages=advantages)


def supervised_case() -> dict:
    """transformers' own loss, with the prompts masked."""
    pairs = list(zip(prompt_ids, reply_ids))
    ids = [torch.tensor(prompt + reply) for prompt, reply in pairs]
    labels = [torch.tensor([-100] * len(prompt) + reply) for prompt, reply in pairs]
    outputs = model(pad_sequence(ids, True), labels=pad_sequence(labels, True, -100))
    keep("SFT", {}, model, outputs.loss)
    return cases.pop()


def passes_case() -> dict:
    trainer = make_trainer(PASSES, rollout_func=rollout)
    trainer.train()
    names = {
        "loss": "loss",
        "gradNorm": "grad_norm",
        "learningRate": "learning_rate",
        "kl": "kl",
        "clippedShare": "clip_ratio/region_mean",
    }
    lines = [line for line in trainer.state.log_history if "loss" in line]
    updates = {ours: [line[theirs] for line in lines] for ours, theirs in names.items()}
    assert max(updates["clippedShare"]) > 0
    return {"job": PASSES.job, "updates": updates}


torch.set_num_threads(1)
for case in GRPO_CASES:
    grpo_case(case)
for case in RLOO_CASES:
    rloo_case(case)
for formula in FORMULAS:
    formula_case(*formula)
shared = {"stride": STRIDE, "temperature": TEMPERATURE, "maxTokens": MAX_TOKENS, "weights": WEIGHTS}
others = {"supervised": supervised_case(), "passes": passes_case()}
write_json(output / "objectives.json", {**shared, "groups": groups, "cases": cases, **others})
save_file(gradients, output / "objectives.safetensors")
