"""The same work in eager PyTorch, as transformers and PEFT would do it.

Each builder gives a function whose result is the program's first output.
"""

import sys

import numpy as np
import torch
import torch.nn.functional as F

PROJECTIONS = ["q", "k", "v", "o", "gate", "up", "down"]


class Inputs(dict):
    """The manifest's inputs by name, on the device, at the model's precision."""

    def __init__(self, manifest, load, device):
        self.specs, self.shape = manifest["inputs"], manifest["architecture"]
        self.load, self.device = load, device
        self.dtype = torch.bfloat16 if manifest["precision"] == "bf16" else torch.float32

    def wide(self, name):
        return torch.tensor(self.load(name).astype(np.float32), device=self.device)

    def __missing__(self, name):
        self[name] = self.wide(name).to(self.dtype) if name in self.specs else None
        return self[name]

    def norm(self, x, name):
        weight = self[name]
        return x if weight is None else F.rms_norm(x, weight.shape, weight, self.shape["normEpsilon"])


def layer(given, x, angles, attend, lora):
    def project(name, x):
        y = F.linear(x, given[f"{name}.weight"], given[f"{name}.bias"])
        return y + F.linear(F.linear(x, given[f"{name}.a"]), given[f"{name}.b"]) if lora else y

    def rotate(x):
        cos, sin = given[f"{angles}.cos"][:, None], given[f"{angles}.sin"][:, None]
        a, b = x.chunk(2, -1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)

    h = given.norm(x, "attentionNorm")
    q, k, v = (project(name, h).unflatten(1, (-1, given.shape["headDim"])) for name in "qkv")
    x = x + project("o", attend(rotate(given.norm(q, "qNorm")), rotate(given.norm(k, "kNorm")), v))
    h = given.norm(x, "mlpNorm")
    return x + project("down", F.silu(project("gate", h)) * project("up", h))


def decode(given):
    x, size = given["decode.x"], given.shape["headDim"]
    cache = given["decode.cache"][1:].view(len(x), -1, 2, given.shape["kvHeads"], size)
    keys, values = cache.permute(2, 0, 3, 1, 4).contiguous()

    def attend(q, k, v):
        keys[:, :, -1], values[:, :, -1] = k, v
        return F.scaled_dot_product_attention(q[:, :, None], keys, values, enable_gqa=True).flatten(1)

    return lambda: layer(given, x, "decode", attend, lora=True)


def causal(*heads):
    q, k, v = (x.transpose(0, 1)[None] for x in heads)
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    return mixed[0].transpose(0, 1).flatten(1)


def learn(lora, backward):
    def build(given):
        kinds = ["a", "b"] if lora else ["weight", "bias"]
        names = [f"{name}.{kind}" for name in PROJECTIONS for kind in kinds]
        names += [] if lora else ["attentionNorm", "mlpNorm", "qNorm", "kNorm"]
        trained = [given[name].requires_grad_() for name in ["x", *names] if name in given.specs]

        def forward():
            return layer(given, given["x"], "tree", causal, lora)

        if not backward:
            return forward
        y = forward()
        return lambda: torch.autograd.grad(y, trained, given["dy"], retain_graph=True)[0]

    return build


def score(given):
    x, targets = given["score.x"].requires_grad_(), given.wide("score.targets").long()

    def run():
        logits = F.linear(given.norm(x, "head.norm"), given["head.weight"])
        logprobs = logits.float().log_softmax(-1)
        with torch.no_grad():
            (logprobs.exp() * logprobs).sum(-1)  # The program gives entropies too.
        chosen = logprobs.gather(1, targets[:, None])[:, 0]
        torch.autograd.grad(chosen.sum(), x)
        return chosen

    return run


def adamw(given):
    weights = given.wide("update.weights")
    weights.grad = given.wide("update.gradient")
    optimizer = torch.optim.AdamW([weights], lr=1, weight_decay=0, fused=True)
    optimizer.state[weights] = {
        "step": torch.tensor(9.0, device=given.device),
        "exp_avg": given.wide("update.first"),
        "exp_avg_sq": given.wide("update.second"),
    }
    return lambda: optimizer.step() or weights


PROGRAMS = {
    "decode": decode,
    "lora-forward": learn(lora=True, backward=False),
    "lora-backward": learn(lora=True, backward=True),
    "all-forward": learn(lora=False, backward=False),
    "all-backward": learn(lora=False, backward=True),
    "score": score,
    "adamw": adamw,
}


def build(name, manifest, load, platform):
    device = "cuda" if platform == "gpu" else "cpu"
    if torch.cuda.is_available() != (device == "cuda"):
        sys.exit("Only one of JAX and PyTorch sees the GPU. Install both for CUDA, or hide it.")
    torch.set_float32_matmul_precision("high" if device == "cuda" else "highest")
    return PROGRAMS[name](Inputs(manifest, load, device))


def to_numpy(tensor):
    return tensor.detach().float().cpu().numpy()


def wait(tensor):
    if tensor.is_cuda:
        torch.cuda.synchronize()
