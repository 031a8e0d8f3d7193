"""What transformers' logits processors keep, and what its `generate` says with a penalty."""

import sys
from pathlib import Path

import torch
from reference_io import load_model, write_json
from transformers import GenerationConfig

VOCAB = 601
TEMPERATURES = [0.7, 1.0, 1.6]
SETTINGS = [
    {"topK": 1},
    {"topK": 40},
    {"topK": 5000, "topP": 0.5},
    {"topP": 0.9},
    {"topP": 0.001},
    {"minP": 0.05},
    {"minP": 1.0},
    {"topK": 12, "topP": 0.8},
    {"topP": 0.9, "minP": 0.1},
    {"topK": 30, "topP": 0.8, "minP": 0.2},
    {"repetitionPenalty": 1.3, "topK": 8},
    {"repetitionPenalty": 0.6, "topP": 0.7},
    {"repetitionPenalty": 1.05, "topK": 40, "topP": 0.9, "minP": 0.02},
]


def processed(model, logits, seen, temperature, settings):
    """The processors are the ones that `generate` builds, so they come in its order."""
    config = GenerationConfig(
        do_sample=True,
        num_beams=1,
        temperature=temperature,
        top_k=settings.get("topK", 0),
        top_p=settings.get("topP", 1.0),
        min_p=settings.get("minP"),
        repetition_penalty=settings.get("repetitionPenalty", 1.0),
    )
    model._prepare_special_tokens(config, device="cpu")
    processors = model._get_logits_processor(config, len(seen), logits_processor=[], device="cpu")
    return processors(torch.tensor([seen]), logits[None].clone())[0].softmax(-1)


def main(folder: Path, out: Path) -> None:
    model = load_model(folder)
    generator = torch.Generator().manual_seed(0)
    # Distinct, as transformers breaks ties by its sort, and exact in JSON. Of the
    # likeliest, some are above 0 and some below, which a penalty treats differently.
    ranks = torch.randperm(VOCAB, generator=generator).float()
    logits = ((2.5 - 1.25 * (ranks + 1).log()) * 4096).round() / 4096
    ranked = logits.argsort(descending=True).tolist()
    seen = ranked[0:30:3] + ranked[0:9:3] + ranked[-2:]

    cases = []
    for index, settings in enumerate(SETTINGS):
        temperature = TEMPERATURES[index % len(TEMPERATURES)]
        probabilities = processed(model, logits, seen, temperature, settings)
        kept = probabilities.nonzero()[:, 0]
        cases.append(
            {
                "settings": {"temperature": temperature, **settings},
                "kept": kept.tolist(),
                "probabilities": [float(f"{p:.6g}") for p in probabilities[kept]],
            }
        )

    prompt = [5, 60, 61, 62, 200, 60]
    greedy = []
    for penalty in [1.0, 0.7, 1.5]:
        ids = model.generate(
            torch.tensor([prompt]),
            do_sample=False,
            repetition_penalty=penalty,
            max_new_tokens=24,
            eos_token_id=[],
            pad_token_id=0,
        )
        greedy.append({"repetitionPenalty": penalty, "ids": ids[0, len(prompt) :].tolist()})

    write_json(
        out,
        {"logits": logits.tolist(), "seen": seen, "cases": cases, "prompt": prompt, "greedy": greedy},
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
