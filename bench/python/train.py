"""Trains a benchmark workload with TRL's GRPOTrainer, and times each step.

The request holds Cohort's resolved job, its rows in training order, and the
settings that change only TRL's speed. The trainer is as TRL ships it, with a
stopwatch added. Nothing is evaluated, logged or saved. A trial of the update
alone gives `replay`, the replies of an earlier trial, in place of sampling.

Usage: train.py REQUEST_JSON RESULT_JSON
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PrinterCallback,
    TrainerCallback,
    set_seed,
)
from trl import GRPOConfig, GRPOTrainer

NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


class Stopwatch(TrainerCallback):
    def __init__(self) -> None:
        self.steps: list[dict] = []

    def on_step_begin(self, *args, **kwargs) -> None:
        self.steps.append({})
        self.started = perf_counter()

    def on_step_end(self, *args, **kwargs) -> None:
        self.steps[-1]["seconds"] = perf_counter() - self.started


class TimedTrainer(GRPOTrainer):
    def __init__(self, replay: list[list[int]] | None, **kwargs) -> None:
        self.replay = replay
        self.stopwatch = Stopwatch()
        super().__init__(**kwargs, callbacks=[self.stopwatch])
        self.remove_callback(PrinterCallback)

    def _generate(self, prompts: list) -> tuple:
        started = perf_counter()
        generated = super()._generate(prompts)
        self.stopwatch.steps[-1].update(
            sampleSeconds=perf_counter() - started,
            promptIds=generated[0],
            replyIds=generated[1],
        )
        return generated

    def _generate_single_turn(self, *args, **kwargs) -> tuple:
        if self.replay:
            return self.replay, None, None
        return super()._generate_single_turn(*args, **kwargs)


def number_reward(stop_ids: list[int]) -> Callable:
    """1 for a finished reply whose last number is the gold."""

    def is_right(text: str, gold: str) -> bool:
        numbers = NUMBER.findall(text)
        return bool(numbers) and float(numbers[-1].replace(",", "")) == float(gold)

    def reward(completions, completion_ids, gold, **_) -> list[float]:
        return [
            float(ids[-1] in stop_ids and is_right(reply[0]["content"], answer))
            for reply, ids, answer in zip(completions, completion_ids, gold)
        ]

    return reward


def random_reward(seed: int) -> Callable:
    stream = random.Random(seed)

    def reward(completions, **_) -> list[float]:
        return [stream.random() for _ in completions]

    return reward


def configure(job: dict, settings: dict, output_folder: str, **extra) -> GRPOConfig:
    optimizer = job["optimizer"]
    replies_per_step = job["batch"]["prompts"] * job["batch"]["replies"]
    return GRPOConfig(
        # The same work as Cohort's.
        seed=job["seed"],
        max_steps=job["steps"],
        shuffle_dataset=False,
        num_generations=job["batch"]["replies"],
        max_completion_length=job["sampling"]["maxTokens"],
        temperature=job["sampling"]["temperature"],
        loss_type=job["loss"]["type"],
        epsilon=job["loss"]["epsilon"],
        beta=job["loss"]["beta"],
        learning_rate=optimizer["learningRate"],
        lr_scheduler_type="constant",
        adam_beta1=optimizer["betas"][0],
        adam_beta2=optimizer["betas"][1],
        adam_epsilon=optimizer["epsilon"],
        weight_decay=optimizer["weightDecay"],
        max_grad_norm=optimizer["maxGradNorm"],
        # TRL's own way of doing it.
        bf16=settings["precision"] == "bf16 autocast",
        per_device_train_batch_size=settings["microBatch"],
        gradient_accumulation_steps=replies_per_step // settings["microBatch"],
        activation_checkpointing=False,
        use_cpu=True,
        # No other work.
        output_dir=output_folder,
        save_strategy="no",
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **extra,
    )


def load_model(folder: str, settings: dict) -> PreTrainedModel:
    pure_bf16 = settings["precision"] == "bf16 weights"
    return AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.bfloat16 if pure_bf16 else torch.float32
    )


def adapter_config(lora: dict) -> LoraConfig:
    return LoraConfig(
        r=lora["rank"],
        lora_alpha=lora["alpha"],
        target_modules="all-linear",
        task_type="CAUSAL_LM",
    )


def train(request: dict, output_folder: str) -> list[dict]:
    job, settings = request["job"], request["settings"]
    torch.set_num_threads(request["threads"])
    set_seed(job["seed"])
    model = load_model(request["modelFolder"], settings)
    tokenizer = AutoTokenizer.from_pretrained(request["modelFolder"])
    rewards = {
        "number": number_reward([tokenizer.eos_token_id]),
        "random": random_reward(job["seed"]),
    }
    # To ignore stops, name an id that cannot be drawn. `min_new_tokens` would
    # cost TRL a pass over the logits for each token.
    never = [model.config.vocab_size]
    ignore_stop = job["sampling"]["ignoreStop"]
    trainer = TimedTrainer(
        replay=request.get("replay"),
        model=model,
        processing_class=tokenizer,
        args=configure(
            job,
            settings,
            output_folder,
            generation_kwargs={"eos_token_id": never} if ignore_stop else None,
        ),
        train_dataset=Dataset.from_list(request["rows"]),
        reward_funcs=rewards[request["reward"]],
        peft_config=adapter_config(job["lora"]) if job["lora"] else None,
    )
    if ignore_stop:
        trainer.eos_token_ids = never
    trainer.train()
    return trainer.stopwatch.steps


if __name__ == "__main__":
    request_file, result_file = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        steps = train(json.loads(request_file.read_text()), scratch)
    result_file.write_text(json.dumps(steps))
