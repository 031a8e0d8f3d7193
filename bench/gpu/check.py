"""Checks and times the programs in this folder through JAX, beside PyTorch.

    python check.py [--json] [PROGRAM...]

It runs on the device that JAX finds, and exits with 1 if a result is wrong.
"""

import argparse
import json
import os
import re
import sys
import time
from functools import cache
from pathlib import Path

# JAX would otherwise take most of the GPU, and leave PyTorch none.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.extend
import numpy as np

import reference

FOLDER = Path(__file__).parent
MANIFEST = json.loads((FOLDER / "programs.json").read_text())
PROGRAMS = {program["name"]: program for program in MANIFEST["programs"]}
TYPES = {"f32": np.float32, "bf16": jax.numpy.bfloat16, "i32": np.int32, "u8": np.uint8}
DEVICE = jax.devices()[0]
# A device may keep float32 where a program rounds to bf16, or take TF32 for float32.
# PyTorch also rounds its activations. A wrong result is near 1.
TOLERANCE = {"jax": 0.02, "torch": 0.05}
# A draw that falls within a rounding of the border takes the next token.
SAME_DRAWS = 0.85


@cache
def host_input(name):
    spec = MANIFEST["inputs"][name]
    dtype, shape = TYPES[spec["element"]], spec["shape"]
    if "values" in spec:
        return np.array(spec["values"]).astype(dtype).reshape(shape)
    x = np.arange(np.prod(shape), dtype=np.uint32)
    x += np.uint32(spec["seed"] * 0x9E3779B9 % 2**32)
    x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
    levels = spec["low"] + (spec["high"] - spec["low"]) * np.arange(256) / 255
    return levels.astype(np.float32).astype(dtype)[x >> 24].reshape(shape)


@cache
def executable(name):
    """As in the engine, a variable is updated in place."""
    program, text = PROGRAMS[name], (FOLDER / f"{name}.mlir").read_text()
    first = len(program["outputs"]) - len(program["variables"])
    for output, index in enumerate(program["variables"], first):
        alias = rf"\g<0> {{tf.aliasing_output = {output} : i32}}"
        text = re.sub(rf"%arg{index}: tensor<\w+>", alias, text, count=1)
    options = jax.extend.backend.get_compile_options(1, 1)
    return DEVICE.client.compile_and_load(text, [DEVICE], options)


def runner(name):
    """A function that runs the program, and hands its variables to the next run."""
    program = PROGRAMS[name]
    names = [source.partition("/") for source in program["inputs"]]
    earlier = {one: runner(one)() for one in {one for one, _, n in names if n}}
    inputs = [
        earlier[one][int(n)] if n else jax.numpy.array(host_input(one))
        for one, _, n in names
    ]

    def run():
        outputs = executable(name).execute_sharded(inputs)
        outputs = [shards[0] for shards in outputs.disassemble_into_single_device_arrays()]
        for index, output in zip(reversed(program["variables"]), reversed(outputs)):
            inputs[index] = output
        return outputs

    return run


def sampled(output):
    values, sample = np.asarray(output).ravel(), MANIFEST["sample"]
    if values.size > sample["values"]:
        values = values[np.arange(sample["values"]) * sample["stride"] % values.size]
    return values.astype(np.float64)


def distance(name, outputs):
    """The worst output's distance from the CPU's, as a share of its size."""
    pairs = list(zip(map(sampled, outputs), map(np.array, PROGRAMS[name]["outputs"])))
    if name.startswith("draw"):
        same = np.equal(*pairs[0])
        if same.mean() < SAME_DRAWS:
            return 1 - same.mean()
        pairs = [(actual[same], expected[same]) for actual, expected in pairs]
    norm = np.linalg.norm
    return float(np.max([norm(a - b) / max(norm(b), 1e-30) for a, b in pairs]))


def milliseconds(run, wait, seconds):
    """The best mean of three bursts, with one wait at the end of each."""

    def burst(calls):
        start = time.perf_counter()
        for _ in range(calls):
            result = run()
        wait(result)
        return (time.perf_counter() - start) / calls

    calls = max(1, int(seconds / 3 / burst(1)))
    return 1000 * min(burst(calls) for _ in range(3))


def measure(name, seconds):
    run = runner(name)
    row = {"program": name, "jaxError": distance(name, run())}
    row["jaxMs"] = milliseconds(run, jax.block_until_ready, seconds)
    if name in reference.PROGRAMS:
        run = reference.build(name, MANIFEST, host_input, DEVICE.platform)
        row["torchError"] = distance(name, [reference.to_numpy(run())])
        row["torchMs"] = milliseconds(run, reference.wait, seconds)
    row["ok"] = all(row.get(f"{one}Error", 0) < most for one, most in TOLERANCE.items())
    return row


def line(row):
    text = f"{row['program']:22}{'ok' if row['ok'] else 'WRONG':6}{row['jaxError']:9.1e}{row['jaxMs']:10.3f}"
    if "torchMs" in row:
        text += f"{row['torchError']:13.1e}{row['torchMs']:10.3f}{row['torchMs'] / row['jaxMs']:9.2f}"
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", help=", ".join(PROGRAMS))
    parser.add_argument("--seconds", type=float, default=1, help="for each timing")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    flags = parser.parse_args()
    if unknown := set(flags.programs) - set(PROGRAMS):
        parser.error(f"there is no program {', '.join(unknown)}")
    out = sys.stderr if flags.json else sys.stdout
    print(f"{DEVICE.device_kind}, {MANIFEST['precision']}, {MANIFEST['sizes']}", file=out)
    print(f"{'':28}{'JAX error':>9}{'ms':>10}{'torch error':>13}{'ms':>10}{'speed-up':>9}", file=out)
    rows = []
    for name in flags.programs or PROGRAMS:
        rows.append(measure(name, flags.seconds))
        print(line(rows[-1]), file=out, flush=True)
    if flags.json:
        print(json.dumps({"device": DEVICE.device_kind, "programs": rows}))
    return 0 if all(row["ok"] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
