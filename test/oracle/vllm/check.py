"""Judges each case with vLLM's request classes, routers and adapter loader.

A judge raises to refuse, and may return a figure.

Usage: check.py CASES_JSON VERDICTS_JSON
"""

import json
import os
import sys
from pathlib import Path
from unittest.mock import AsyncMock, call

# It is read on import. Otherwise the loader asks a GPU for pinned memory.
os.environ["VLLM_TARGET_DEVICE"] = "cpu"

import torch
from fastapi import FastAPI
from fastapi.testclient import TestClient
from transformers import AutoModelForCausalLM
from vllm.config.lora import LoRAConfig
from vllm.engine.protocol import EngineClient
from vllm.entrypoints.openai.completion.protocol import CompletionRequest, CompletionStreamResponse
from vllm.entrypoints.rl.online.api_router import router as pause_router
from vllm.entrypoints.serve.dev.rpc.api_router import router as rpc_router
from vllm.entrypoints.serve.lora.protocol import LoadLoRAAdapterRequest, UnloadLoRAAdapterRequest
from vllm.entrypoints.serve.tokenize.protocol import TokenizeCompletionRequest
from vllm.lora.lora_model import LoRAModel
from vllm.lora.peft_helper import PEFTHelper

# What a model's generation_config.json could put in for any option left out.
MODEL_DEFAULTS = {
    "temperature": 0.7,
    "top_p": 0.8,
    "top_k": 20,
    "min_p": 0.1,
    "repetition_penalty": 1.1,
    "presence_penalty": 1.5,
    "frequency_penalty": 0.5,
}
BODIES = {
    "POST /tokenize": TokenizeCompletionRequest,
    "POST /v1/load_lora_adapter": LoadLoRAAdapterRequest,
    "POST /v1/unload_lora_adapter": UnloadLoRAAdapterRequest,
}
MODULES = {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")}

task = json.loads(Path(sys.argv[1]).read_text())


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def parse(schema, fields: dict):
    """vLLM drops a field that it does not know, so here that is a fault."""
    parsed = schema.model_validate(fields)
    unknown = sorted(set(fields) - set(schema.model_fields))
    require(not unknown, f"{schema.__name__} has no {', '.join(unknown)}")
    return parsed


def completion(body: dict, draw: dict) -> None:
    request = parse(CompletionRequest, body)
    params = request.to_sampling_params(request.max_tokens, MODEL_DEFAULTS)
    params.update_from_generation_config({"eos_token_id": [1, 2]}, eos_token_id=1)
    expected = {
        "n": 1,
        "seed": draw["seed"],
        "max_tokens": draw["maxTokens"],
        "temperature": draw["temperature"],
        "top_p": draw["topP"],
        "min_p": draw["minP"],
        "repetition_penalty": draw["repetitionPenalty"],
        "presence_penalty": 0,
        "frequency_penalty": 0,
        "logprobs": 0,
        "stop_token_ids": draw["stopIds"],
        "eos_token_id": None,
    }
    for name, value in expected.items():
        require(getattr(params, name) == value, f"{name} is {getattr(params, name)}, not {value}")
    require(max(params.top_k, 0) == draw["topK"], f"top_k is {params.top_k}")
    require(request.prompt == draw["promptIds"], "the prompt differs")
    require(request.stream and request.return_token_ids, "it asks for no stream of ids")


def events(events: list[dict]) -> None:
    require(len(events) > 1, "there is no stream")
    for event in events:
        chunk = parse(CompletionStreamResponse, event)
        for choice, fields in zip(chunk.choices, event["choices"]):
            parse(type(choice), fields)
            parse(type(choice.logprobs), fields["logprobs"])


def body(route: str, body: dict) -> None:
    parse(BODIES[route], body)


def reload(calls: list[dict], path: str) -> None:
    """Replays the calls to vLLM's routers, and sees what they ask of the engine."""
    engine = AsyncMock(spec=EngineClient)
    engine.get_weight_version.return_value = "default"
    engine.is_paused.return_value = False
    engine.collective_rpc.return_value = [None]
    app = FastAPI()
    app.state.engine_client = engine
    app.include_router(pause_router)
    app.include_router(rpc_router)
    for sent in calls:
        method, route = sent["route"].split()
        url = f"{route}?{sent['query']}"
        reply = TestClient(app).request(method, url, json=sent["body"] or None)
        require(reply.is_success, f"{sent['route']} gave {reply.status_code}")
    changes = [made for made in engine.mock_calls if not made[0].startswith(("get_", "is_"))]
    expected = [
        call.pause_generation(mode="wait", clear_cache=True),
        call.collective_rpc(
            method="reload_weights", timeout=None, args=(), kwargs={"weights_path": path}
        ),
        call.update_weight_version("label"),
        call.resume_generation(),
    ]
    for made, wanted in zip(changes, expected, strict=True):
        require(made == wanted, f"the engine got {made}")


@torch.no_grad()
def adapter(model: str, folder: str, promptIds: list, ids: list, logprobs: list) -> str:
    """Adds what vLLM's loader read, under its names and at its scale, to the model."""
    helper = PEFTHelper.from_local_dir(folder, None)
    helper.validate_legal(LoRAConfig())
    loaded = LoRAModel.from_local_checkpoint(
        folder, MODULES, helper, lora_model_id=1, device="cpu", dtype=torch.float32
    )
    network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    for name, module in network.named_modules():
        if lora := loaded.get_lora(name):
            module.weight += lora.scaling * lora.lora_b @ lora.lora_a
    logits = network(torch.tensor([promptIds + ids])).logits[0, len(promptIds) - 1 : -1]
    found = logits.log_softmax(-1)[range(len(ids)), ids]
    ours = torch.tensor(logprobs)
    error = ((found - ours).abs().max() / ours.abs().max()).item()
    figure = f"log-probs differ by {error:.1e} relative"
    require(error < task["tolerance"], figure)
    return figure


JUDGES = {judge.__name__: judge for judge in (completion, events, body, reload, adapter)}


def verdict(case: dict) -> dict:
    try:
        return {"accepted": True, "detail": JUDGES[case["judge"]](**case["given"]) or ""}
    except Exception as error:
        return {"accepted": False, "detail": " ".join(str(error).split()) or repr(error)}


Path(sys.argv[2]).write_text(json.dumps([verdict(case) for case in task["cases"]]))
