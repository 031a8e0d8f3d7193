"""Reading models and writing reference values, for all of the oracle's scripts."""

import json
import re
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model_state_dict
from transformers import AutoModelForCausalLM, PreTrainedModel

FORMAT_VERSION = 1


def load_model(folder: Path, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    return AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)


def lora_config() -> LoraConfig:
    return LoraConfig(r=4, lora_alpha=8, target_modules="all-linear", task_type="CAUSAL_LM")


def next_token_logprobs(model, ids: list[int], temperature: float = 1.0) -> torch.Tensor:
    """[len(ids) - 1, vocab]: row t is the distribution that ids[t + 1] came from."""
    logits = model(torch.tensor([ids])).logits[0, :-1]
    return torch.log_softmax(logits.float() / temperature, dim=-1)


@torch.no_grad()
def reply_logprobs(model, prompt_ids: list[int], reply_ids: list[int]) -> list[float]:
    rows = next_token_logprobs(model, prompt_ids + reply_ids)[len(prompt_ids) - 1 :]
    return rows[range(len(reply_ids)), reply_ids].tolist()


def lora_gradients(model: PeftModel, prefix: str) -> dict[str, torch.Tensor]:
    """Each gradient as `prefix/name`, with the name that PEFT saves its weight under."""
    gradients = {name: p.grad for name, p in model.named_parameters() if p.requires_grad}
    return prefixed(prefix, get_peft_model_state_dict(model, state_dict=gradients))


def prefixed(prefix: str, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {f"{prefix}/{name}": tensor.detach().clone() for name, tensor in tensors.items()}


def write_json(file: Path, values: dict) -> None:
    """Indents all but the lists of numbers, which take a line each."""
    text = json.dumps({"version": FORMAT_VERSION, **values}, indent=2)
    text = re.sub(r"\[\n[-+\d\s.,e]+\]", lambda m: json.dumps(json.loads(m[0])), text)
    file.write_text(text + "\n")
