"""Writes what Python's tokenizers and transformers make of awkward texts and chats.

Usage: tokenizer_oracle.py [OUT_JSON]

GSM8K and Qwen's chat templates are not in this repository. Only digests of their
results are stored, and those are kept as they are when ../shared/data is absent.
"""

import hashlib
import json
import random
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / "shared" / "data"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"

TEXTS = [
    "",
    " ",
    "What is 12 * 11?  13,  or 1,320.50?",
    "add ¾ cup, ½ ٣٤ x² Ⅷ ①② ５０％ 𝟙𝟚 〇",
    "thumbs 👍🏽, a family 👨‍👩‍👧‍👦, a flag 🇳🇿, a key 1️⃣",
    "三加四等于七。答えは７です。정답은 칠입니다",
    "नमस्ते दुनिया สวัสดี مرحبا שלום Привет",
    "  two before\tand a tab \r\n\r\n\n   three after   ",
    "no\u00a0break\u2003em\u3000wide\u200bzero\u2028line",
    "\ufeffa mark first, and  \ufeff  one inside",
    "next  \x85  line, \x1c \x1f separators",
    "!\x04! bytes the vocabulary lacks ..\x13.. \x00",
    "caf\u00e9 cafe\u0301 \u212b \ufb01",
    "I'm sure they'LL say it's DON'T, it'ſok , isn't it ?",
    "<|im_start|>user\n hi <|im_end|>\n<|endoftext|><|im_end",
    "<s> a</s>b <0x41> ▁under ▁▁two",
    "def f(x):\n    return {'a': [x ** 2]}  # __proto__ constructor",
    "a" * 300 + " " * 70 + "9" * 40,
]

PLAIN = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


def split_then_bytes(digits):
    words = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
        + digits
        + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    split = {"pattern": {"Regex": words}, "behavior": "Isolated", "invert": False}
    return stages({"type": "Split", **split}, {**PLAIN, "use_regex": False})


def stages(*steps):
    return {"pre_tokenizer": {"type": "Sequence", "pretokenizers": list(steps)}}


def sentencepiece():
    """A small tokenizer of Llama 2's kind, with a token for each byte."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=False)
    special = ["<unk>", "<s>", "</s>"]
    trainer = trainers.BpeTrainer(
        vocab_size=150, special_tokens=special, show_progress=False
    )
    tokenizer.train_from_iterator([text for text in TEXTS if text.isascii()], trainer)
    file = json.loads(tokenizer.to_str())
    vocab = file["model"]["vocab"]
    for byte in range(256):
        vocab.setdefault(f"<0x{byte:02X}>", len(vocab))
    decoders = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
    return {**file, "decoder": {"type": "Sequence", "decoders": decoders}}


def styles():
    """Each replaces some top-level keys of SmolLM2's tokenizer.json."""
    pieces = sentencepiece()
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
    normalizers = [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    ]
    return {
        "SmolLM2": {},
        "Qwen": {"normalizer": {"type": "NFC"}, **split_then_bytes(r"\p{N}")},
        "Llama 3": split_then_bytes(r"\p{N}{1,3}"),
        "prefix space": stages(
            {"type": "Punctuation", "behavior": "Isolated"},
            {"type": "Digits", "individual_digits": False},
            {**PLAIN, "add_prefix_space": True, "use_regex": True},
        ),
        "Llama 2": {
            **pieces,
            "normalizer": {"type": "Sequence", "normalizers": normalizers},
            "pre_tokenizer": None,
        },
        "Metaspace": {**pieces, "pre_tokenizer": {**metaspace, "split": True}},
    }


CHATS = [
    [{"role": "user", "content": "7 + 5 = ?"}],
    [
        {"role": "system", "content": " Be brief. "},
        {"role": "user", "content": 'Say "<é>" & {{ 三 }} 👍\n\n'},
        {"role": "assistant", "content": "<think>\nhm\n</think>\n\nNo."},
        {"role": "user", "content": "  Please  2"},
    ],
]

TEMPLATE = """{{- bos_token }}
{% for message in messages %}
  {% if message.role == 'system' %}{% continue %}{% endif %}
  [{{ loop.index }} {{ message['role'] | upper }}] {{ message.content | trim | tojson }}{{ eos_token }}
{% endfor %}
{% if tools is not none %}tools{% endif %}
{% if add_generation_prompt %}
reply:
{% endif %}
"""


def digest(value):
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def encode(tokenizer, texts):
    batch = tokenizer.encode_batch(texts, add_special_tokens=False)
    return [encoding.ids for encoding in batch]


def results(file, patch, mixed):
    tokenizer = Tokenizer.from_str(json.dumps({**file, **patch}))
    # Low ids are single bytes, so these replies are often not UTF-8.
    draw = random.Random(0)
    replies = [[draw.randrange(420) for _ in range(12)] + [10**6] for _ in range(20)]
    ids = encode(tokenizer, TEXTS)
    return {
        "patch": patch,
        "ids": ids,
        "decoded": tokenizer.decode_batch(ids),
        "mixed": digest(encode(tokenizer, mixed)),
        "replies": replies,
        "replyTexts": tokenizer.decode_batch(replies),
    }


def render(chat_tokenizer, template):
    return chat_tokenizer.apply_chat_template(
        CHATS, chat_template=template, tokenize=False, add_generation_prompt=True
    )


def shared_results(tokenizer, chat_tokenizer):
    rows = [
        json.loads(line)
        for split in ("train", "test")
        for line in (DATA / "gsm8k" / f"{split}.jsonl").open(encoding="utf-8")
    ]
    ids = encode(tokenizer, [row[key] for row in rows for key in ("question", "answer")])
    templates = {}
    for folder in sorted((DATA / "models").iterdir()):
        jinja, config = folder / "chat_template.jinja", folder / "tokenizer_config.json"
        template = (
            jinja.read_text()
            if jinja.exists()
            else json.loads(config.read_text())["chat_template"]
        )
        templates[folder.name] = digest(render(chat_tokenizer, template))
    return {"gsm8k": {"texts": len(ids), "ids": digest(ids)}, "templates": templates}


def main(out):
    path, config = (
        hf_hub_download(MODEL, name, revision=REVISION)
        for name in ("tokenizer.json", "tokenizer_config.json")
    )
    file = json.loads(Path(path).read_text())
    tokenizer = Tokenizer.from_file(path)
    chat_tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=path, bos_token="<|im_start|>", eos_token="<|im_end|>"
    )
    own_template = json.loads(Path(config).read_text())["chat_template"]

    draw = random.Random(0)
    parts = [text[i : i + 3] for text in TEXTS[:-1] for i in range(len(text))]
    mixed = ["".join(draw.choices(parts, k=6)) for _ in range(300)]
    oracle = {
        "version": 1,
        "model": {"name": MODEL, "revision": REVISION},
        "texts": TEXTS,
        "mixed": mixed,
        "styles": {name: results(file, patch, mixed) for name, patch in styles().items()},
        "chats": CHATS,
        "chatIds": encode(tokenizer, render(chat_tokenizer, own_template)),
        "template": TEMPLATE,
        "rendered": render(chat_tokenizer, TEMPLATE),
        "shared": shared_results(tokenizer, chat_tokenizer)
        if DATA.exists()
        else json.loads((HERE / "tokenizer-oracle.json").read_text())["shared"],
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in oracle.items()]
    out.write_text("{\n" + ",\n".join(lines) + "\n}\n")


main(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "tokenizer-oracle.json")
