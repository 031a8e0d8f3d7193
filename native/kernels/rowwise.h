// RMS norm, RoPE and SwiGLU, forward and backward. XLA could fuse these, but it
// would generate their code anew for every batch size, and run them on padding.
#pragma once

#include <cmath>

#include "buffers.h"

namespace cohort {

inline float inverse_rms(const float* x, long width, float epsilon) {
  return 1 / std::sqrt(dot(x, x, width) / width + epsilon);
}

// (count, x, weight, epsilon) -> y. A row wider than `weight` is several heads.
inline void norm(Call& call) {
  long count = call.integer();
  Rows x = call.rows();
  ffi::AnyBuffer weights = call.operand();
  float epsilon = call.scalar();
  const float* weight = weights.typed_data<float>();
  const long width = weights.element_count();
  call.forward_result(count).visit([&](auto y) {
    parallel_for(count * x.width / width, width, [&](long part) {
      const float* from = x.data + part * width;
      const float scale = inverse_rms(from, width, epsilon);
      each_vector(width, [&](long i, long n) INLINE_LAMBDA {
        store(y.data + part * width + i, load(from + i, n) * scale * load(weight + i, n), n);
      });
    });
  });
}

// (count, x, weight, epsilon, dy) -> dx
inline void norm_backward(Call& call) {
  long count = call.integer();
  Rows x = call.rows();
  ffi::AnyBuffer weights = call.operand();
  float epsilon = call.scalar();
  Rows dy = call.rows(), dx = call.result_rows(count);
  const float* weight = weights.typed_data<float>();
  const long width = weights.element_count();
  parallel_for(count * x.width / width, width, [&](long part) {
    const float *from = x.data + part * width, *d = dy.data + part * width;
    float* to = dx.data + part * width;
    float scale = inverse_rms(from, width, epsilon);
    for (long i = 0; i < width; i++) to[i] = d[i] * weight[i];
    float along_x = dot(to, from, width) * scale * scale / width;
    for (long i = 0; i < width; i++) to[i] = (to[i] - along_x * from[i]) * scale;
  });
}

// (count, x, epsilon, dy) -> d weight. Blocks of parts are summed apart, and then
// in their order, so the result does not depend on the threads.
inline void norm_weight_gradient(Call& call) {
  constexpr long kBlockParts = 64;
  static Scratch scratch;
  long count = call.integer();
  Rows x = call.rows();
  float epsilon = call.scalar();
  Rows dy = call.rows();
  ffi::AnyBuffer result = call.result();
  const long width = result.element_count(), parts = count * x.width / width;
  const long blocks = ceil_div(parts, kBlockParts);
  Rows sums{scratch.take<float>(blocks * width), width};
  parallel_for(blocks, kBlockParts * width, [&](long block) {
    float* sum = sums[block];
    std::fill_n(sum, width, 0.0f);
    const long last = std::min(parts, (block + 1) * kBlockParts);
    for (long part = block * kBlockParts; part < last; part++) {
      const float *from = x.data + part * width, *d = dy.data + part * width;
      float scale = inverse_rms(from, width, epsilon);
      for (long i = 0; i < width; i++) sum[i] += d[i] * from[i] * scale;
    }
  });
  float* total = result.typed_data<float>();
  std::fill_n(total, width, 0.0f);
  for (long block = 0; block < blocks; block++) {
    for (long i = 0; i < width; i++) total[i] += sums[block][i];
  }
}

// (count, x, cos, sin, direction) -> y. A direction of -1 is the backward pass.
inline void rotate(Call& call) {
  long count = call.integer();
  Rows x = call.rows(), cos = call.rows(), sin = call.rows();
  float direction = call.scalar();
  Rows y = call.result_rows(count);
  const long half = cos.width;
  parallel_for(count, x.width, [&](long row) {
    each_vector(half, [&](long i, long n) INLINE_LAMBDA {
      Floats c = load(cos[row] + i, n), s = load(sin[row] + i, n) * direction;
      for (long at = i; at < x.width; at += 2 * half) {
        Floats a = load(x[row] + at, n), b = load(x[row] + at + half, n);
        store(y[row] + at, a * c - b * s, n);
        store(y[row] + at + half, b * c + a * s, n);
      }
    });
  });
}

INLINE Floats sigmoid(Floats x) { return 1.0f / (1.0f + exp(-x)); }

// (count, gate, up) -> silu(gate) * up
inline void swiglu(Call& call) {
  long count = call.integer();
  call.activations().visit([&](auto gate) {
    const auto up = call.activations().like(gate);
    call.forward_result(count).visit([&](auto y) {
      parallel_for(count, 2 * y.width, [&](long row) {
        each_vector(y.width, [&](long i, long n) INLINE_LAMBDA {
          Floats g = load(gate[row] + i, n);
          store(y[row] + i, g * sigmoid(g) * load(up[row] + i, n), n);
        });
      });
    });
  });
}

// (count, gate, up, dy) -> d gate, d up
inline void swiglu_backward(Call& call) {
  long count = call.integer();
  call.activations().visit([&](auto gate) {
    const auto up = call.activations().like(gate);
    Rows dy = call.rows();
    call.result_activations(count).visit([&](auto d_gate) {
      const auto d_up = call.result_activations(count).like(d_gate);
      parallel_for(count, 2 * dy.width, [&](long row) {
        each_vector(dy.width, [&](long i, long n) INLINE_LAMBDA {
          Floats g = load(gate[row] + i, n), d = load(dy[row] + i, n);
          Floats s = sigmoid(g);
          Floats slope = s * fma(g, 1.0f - s, splat(1));
          store(d_gate[row] + i, d * slope * load(up[row] + i, n), n);
          store(d_up[row] + i, d * g * s, n);
        });
      });
    });
  });
}

}  // namespace cohort
