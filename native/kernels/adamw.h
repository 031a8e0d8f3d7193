// An update's passes over the weights, which XLA would run on one thread. Their
// meaning is in lib/engine/optimizers/adamw.ts.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "buffers.h"

namespace cohort {

constexpr long kUpdateBlock = 8192;

// Calls body(block, first, last) over the values of a tensor.
template <typename Body>
void each_block(long size, Body body) {
  parallel_for(ceil_div(size, kUpdateBlock), kUpdateBlock, [&](long block) {
    body(block, block * kUpdateBlock, std::min(size, (block + 1) * kUpdateBlock));
  });
}

// (x) -> Σ x²
inline void sum_of_squares(Call& call) {
  const ffi::AnyBuffer x = call.operand();
  const float* values = x.typed_data<float>();
  std::vector<float> sums(ceil_div(x.element_count(), kUpdateBlock));
  each_block(x.element_count(), [&](long block, long first, long last) {
    sums[block] = dot(values + first, values + first, last - first);
  });
  *call.result().typed_data<float>() = std::accumulate(sums.begin(), sums.end(), 0.0);
}

// (weights, gradient, both moments, clip, decay, step size, second correction,
// [β₁, 1 - β₁, β₂, 1 - β₂, ε]) -> weights, both moments
inline void adamw(Call& call) {
  const ffi::AnyBuffer old = call.operand();
  const float *weights = old.typed_data<float>(), *gradient = call.floats();
  const float *firsts = call.floats(), *seconds = call.floats();
  const float clip = call.scalar(), decay = call.scalar();
  const float step_size = call.scalar(), correction = call.scalar();
  const float* given = call.floats();
  const float keep1 = given[0], take1 = given[1], keep2 = given[2], take2 = given[3];
  const float epsilon = given[4];
  float* new_weights = call.result().typed_data<float>();
  float* new_firsts = call.result().typed_data<float>();
  float* new_seconds = call.result().typed_data<float>();
  each_block(old.element_count(), [=](long, long begin, long end) {
    each_vector(end - begin, [&](long at, long n) INLINE_LAMBDA {
      const long i = begin + at;
      const Floats g = load(gradient + i, n) * clip;
      const Floats first = load(firsts + i, n) * keep1 + g * take1;
      const Floats second = load(seconds + i, n) * keep2 + g * g * take2;
      const Floats spread = sqrt(second) / correction + epsilon;
      store(new_weights + i, load(weights + i, n) * decay - first / spread * step_size, n);
      store(new_firsts + i, first, n);
      store(new_seconds + i, second, n);
    });
  });
}

}  // namespace cohort
