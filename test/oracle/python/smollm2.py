"""Writes replies sampled from SmolLM2, and their log-probs in float32 and bf16.

The gap between the two is what transformers' own bf16 costs. Its logits are
widened before the softmax, as a trainer would widen them.

Usage: smollm2.py MODEL_FOLDER OUTPUT_JSON
"""

import sys
from pathlib import Path

import torch
from reference_io import load_model, reply_logprobs, write_json
from transformers import AutoTokenizer

QUESTIONS = [
    "17 + 26 = ?",
    "A shelf holds 9 rows of 14 jars. How many jars is that? Show your working.",
    "Why does ice float on water?",
    "Write a Python function that reverses the words of a sentence.",
    "Give me three tips for a first long bicycle ride.",
    "Write a short poem about a lighthouse in fog.",
    "Translate into French and explain each word: the garden is quiet tonight.",
    "What is the difference between a process and a thread?",
    "Tell a very short story about a cat who runs a bakery. 🐈",
    "Describe a user as JSON, with a name, an age and a list of hobbies.",
    "東京 is the capital of which country? What is it known for?",
    "Write a polite email that moves Tuesday's meeting to Friday.",
]
MAX_TOKENS = 56


def main(folder: Path, output: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    exact, rounded = load_model(folder), load_model(folder, torch.bfloat16)
    prompts = [
        tokenizer.apply_chat_template(
            [{"role": "user", "content": question}], add_generation_prompt=True
        )["input_ids"]
        for question in QUESTIONS
    ]
    batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    torch.manual_seed(0)
    sampled = exact.generate(**batch, do_sample=True, top_k=0, max_new_tokens=MAX_TOKENS)

    replies = []
    for prompt_ids, ids in zip(prompts, sampled[:, batch["input_ids"].shape[1] :].tolist()):
        if tokenizer.eos_token_id in ids:
            ids = ids[: ids.index(tokenizer.eos_token_id) + 1]
        replies.append(
            {
                "promptIds": prompt_ids,
                "ids": ids,
                "float32": [round(x, 6) for x in reply_logprobs(exact, prompt_ids, ids)],
                "bf16": [round(x, 6) for x in reply_logprobs(rounded, prompt_ids, ids)],
            }
        )
    write_json(output, {"replies": replies})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
