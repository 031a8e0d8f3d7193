"""Writes a tiny random checkpoint of each model family, with its tokenizer.

The shapes are awkward on purpose, and between them the three cover every dtype,
tied and untied heads, shards, and both places where a chat template is kept.

Usage: checkpoints.py MODELS_FOLDER
"""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoModelForCausalLM,
    GenerationConfig,
    LlamaConfig,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
    Qwen2Config,
    Qwen3Config,
)

# "Ġ" is the byte-level spelling of a space.
MERGES = "Ġ t,h e,Ġt he,i n,Ġ a,e r,u s,us er,a n,s t,a s,s i,an t,Ġ =,Ġ +,Ġ ?,Ġ i,Ġi s"
END_OF_TEXT, TURN_START, TURN_END = "<|endoftext|>", "<|im_start|>", "<|im_end|>"
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
CONTEXT = 512


@dataclass
class Checkpoint:
    config: PreTrainedConfig
    dtype: torch.dtype
    stop_tokens: tuple[str, ...] = (TURN_END,)
    max_shard_size: str = "1GB"
    template_in_own_file: bool = True


def build_tokenizer() -> PreTrainedTokenizerFast:
    merges = [tuple(pair.split()) for pair in MERGES.split(",")]
    tokens = sorted(pre_tokenizers.ByteLevel.alphabet()) + [a + b for a, b in merges]
    tokenizer = Tokenizer(models.BPE({t: i for i, t in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([END_OF_TEXT, TURN_START, TURN_END])
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token=TURN_END,
        pad_token=END_OF_TEXT,
        chat_template=CHAT_TEMPLATE,
        model_max_length=CONTEXT,
    )


def describe_checkpoints(tokenizer: PreTrainedTokenizerFast) -> dict[str, Checkpoint]:
    shared = {
        "num_hidden_layers": 2,
        "max_position_embeddings": CONTEXT,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
    }
    llama = LlamaConfig(
        **shared,
        vocab_size=len(tokenizer),
        hidden_size=56,
        intermediate_size=104,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        # Wavelengths are 6, 13, 26, 54... so all three of Llama 3's bands are
        # in use: kept below 8, blended up to 32, and stretched above.
        rope_parameters={
            "rope_type": "llama3",
            "rope_theta": 300.0,
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            "original_max_position_embeddings": 32,
        },
    )
    qwen2 = Qwen2Config(
        **shared,
        # Real Qwen checkpoints also have rows that no token uses.
        vocab_size=len(tokenizer) + 22,
        hidden_size=72,
        intermediate_size=88,
        num_attention_heads=3,
        num_key_value_heads=1,
        tie_word_embeddings=False,
        rope_parameters={"rope_type": "default", "rope_theta": 10_000.0},
    )
    qwen3 = Qwen3Config(
        **shared,
        vocab_size=len(tokenizer),
        hidden_size=40,
        intermediate_size=72,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        tie_word_embeddings=True,
        rope_parameters={"rope_type": "default", "rope_theta": 1_000_000.0},
    )
    return {
        "llama": Checkpoint(llama, torch.bfloat16, template_in_own_file=False),
        "qwen2": Checkpoint(qwen2, torch.float16, max_shard_size="120KB"),
        "qwen3": Checkpoint(qwen3, torch.float32, stop_tokens=(TURN_END, END_OF_TEXT)),
    }


@torch.no_grad()
def randomize(model: PreTrainedModel, seed: int) -> None:
    """Spreads attention scores and logits by about 2, so that mistakes show."""
    generator = torch.Generator().manual_seed(seed)
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if name.endswith("norm.weight"):
            parameter.copy_(1 + 0.25 * noise)
        elif name.endswith("bias"):
            parameter.copy_(0.5 * noise)
        else:
            gain = 1.0
            if "q_proj" in name or "embed_tokens" in name or "lm_head" in name:
                gain = 2.0
            parameter.copy_(noise * gain / parameter.shape[1] ** 0.5)


def main(models_folder: Path) -> None:
    tokenizer = build_tokenizer()
    for seed, (family, checkpoint) in enumerate(describe_checkpoints(tokenizer).items()):
        model = AutoModelForCausalLM.from_config(checkpoint.config)
        randomize(model, seed)
        stop_ids = tokenizer.convert_tokens_to_ids(list(checkpoint.stop_tokens))
        model.generation_config = GenerationConfig(
            eos_token_id=stop_ids if len(stop_ids) > 1 else stop_ids[0],
            pad_token_id=tokenizer.pad_token_id,
        )
        folder = models_folder / family
        shutil.rmtree(folder, ignore_errors=True)
        model.to(checkpoint.dtype).save_pretrained(
            folder, max_shard_size=checkpoint.max_shard_size
        )
        tokenizer.save_pretrained(folder, save_jinja_files=checkpoint.template_in_own_file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
