"""Prints, as JSON, the FLOP/s of PyTorch's fastest large product in each dtype.

Usage: matrix_product.py THREADS
"""

import json
import sys
from time import perf_counter

import torch

# Rows, inputs and outputs: two squares, and the shape of an MLP's projection.
SHAPES = [(1024, 1024, 1024), (2048, 2048, 2048), (2048, 576, 1536)]
SECONDS_PER_SHAPE = 1.0


def best_rate(dtype: torch.dtype, rows: int, inputs: int, outputs: int) -> float:
    x = torch.randn(rows, inputs).to(dtype)
    weight = torch.randn(outputs, inputs).to(dtype)
    out = torch.zeros(rows, outputs, dtype=dtype)
    times = []
    while sum(times) < SECONDS_PER_SHAPE:
        started = perf_counter()
        torch.mm(x, weight.T, out=out)
        times.append(perf_counter() - started)
    return 2 * rows * inputs * outputs / min(times)


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[1]))
    dtypes = {"PyTorch float32": torch.float32, "PyTorch bf16": torch.bfloat16}
    rates = {
        name: max(best_rate(dtype, *shape) for shape in SHAPES) for name, dtype in dtypes.items()
    }
    print(json.dumps(rates))
