"""Has transformers and bitsandbytes quantise tiny checkpoints, and writes their results.

`llama-nf4` has double quantisation and skips two modules. `qwen2-nf4` has float32
scales, biases and a quantised head. The `nf4` folder has one matrix of several
groups with its values after a round trip, and the adapter's gradient on each model.

Usage: nf4.py MODELS_FOLDER ORACLE_FOLDER
"""

import json
import shutil
import sys
from pathlib import Path

import bitsandbytes as bnb
import torch
from families import backward, forward_values
from peft import PeftModel
from reference_io import load_model, lora_gradients, write_json
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

DOUBLE = {"bnb_4bit_use_double_quant": True}
SKIPPED = ["lm_head", "model.layers.0.mlp.down_proj", "k_proj"]
# A name, its family, and the settings. `llama` is what is made at load time.
CASES = [
    ("llama", "llama", DOUBLE),
    ("llama-nf4", "llama", {**DOUBLE, "llm_int8_skip_modules": SKIPPED}),
    ("qwen2-nf4", "qwen2", {"llm_int8_skip_modules": ["model.layers.1.self_attn"]}),
]


def quantized(folder: Path, settings: dict):
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", **settings)
    return AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, quantization_config=config, device_map="cpu"
    )


@torch.no_grad()
def expanded(model, folder: Path):
    """The same weights in plain layers, since bitsandbytes' CPU product rounds to bf16."""
    plain = load_model(folder)
    for name, module in model.named_modules():
        if isinstance(module, bnb.nn.Linear4bit):
            values = bnb.functional.dequantize_4bit(module.weight.data, module.weight.quant_state)
            plain.get_submodule(name).weight.copy_(values)
    return plain


def matrix_case() -> dict[str, torch.Tensor]:
    """Three groups of blocks, the last block short, with an outlier and a row of zeros."""
    values = torch.randn(201, 167, generator=torch.Generator().manual_seed(0)) / 50
    values[3, 5], values[7] = 1.5, 0
    values = values.bfloat16()
    codes, state = bnb.functional.quantize_4bit(
        values.float(), compress_statistics=True, quant_type="nf4"
    )
    stored = {f"matrix.{key}": value for key, value in state.as_dict(packed=True).items()}
    restored = bnb.functional.dequantize_4bit(codes, state)
    return {"original": values, "matrix": codes, **stored, "restored": restored.bfloat16()}


def main(models_folder: Path, oracle_folder: Path) -> None:
    values, tensors = {}, matrix_case()
    for name, family, settings in CASES:
        model = quantized(models_folder / family, settings)
        if name != family:
            shutil.rmtree(models_folder / name, ignore_errors=True)
            model.save_pretrained(models_folder / name)
            for file in (models_folder / family).iterdir():
                if file.name.startswith(("tokenizer", "chat_template")):
                    shutil.copy(file, models_folder / name)
        reference = json.loads((oracle_folder / family / "reference.json").read_text())
        adapted = PeftModel.from_pretrained(
            expanded(model, models_folder / family),
            oracle_folder / family / "adapter",
            is_trainable=True,
        )
        values[name] = forward_values(adapted, reference["sequences"], reference["promptIds"])
        backward(adapted, reference["sequences"])
        tensors |= lora_gradients(adapted, name)
    folder = oracle_folder / "nf4"
    folder.mkdir(exist_ok=True)
    write_json(folder / "reference.json", values)
    save_file(tensors, folder / "model.safetensors")


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(*map(Path, sys.argv[1:]))
