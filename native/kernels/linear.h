// A linear map with an optional LoRA pair, forward and backward:
//
//   thin = x Aᵀ,   y = start + x Wᵀ + thin Bᵀ
//
// The adapter is a second term of the same product, so it is never merged into W,
// where bf16 would round a small update away.
#pragma once

#include "nf4.h"

namespace cohort {

inline Scratch wide_scratch, thin_scratch, slab_scratch;

// (count, x, W, start, [A, B]) -> y, [thin]
// W is packed, or the two parts of NF4. `start` is a matrix like y, a bias, or empty.
template <typename T>
void linear(Call& call) {
  long count = call.integer();
  Rows inputs = call.rows();
  Operands x = operands(inputs, count, wide_scratch);
  Product<T> product{{{x}}, call.result_rows<T>(count)};
  with_weights(call, product.y.width, inputs.width, [&](const auto& weights) {
    ffi::AnyBuffer start = call.operand();
    if (start.element_count() > 0) {
      long stride = start.dimensions().size() == 2 ? product.y.width : 0;
      product.start = {start.typed_data<float>(), stride};
    }
    if (call.has_more()) {
      Rows thin = call.result_rows(count);
      multiply({{{x, Packed::of(call.operand())}}, thin}, count);
      product.terms[1] = {operands(thin, count, thin_scratch),
                          Packed::of(call.operand())};
    }
    multiply(product, weights, count);
  });
}

// dx = dy W + extra. W is transposed a slab at a time, so the scratch stays small
// even for the output head.
template <typename Weights>
void multiply_transposed(Operands dy, const Weights& weights, Term extra, Rows dx,
                         long count) {
  constexpr long kSlabPanels = 96;
  for (long first = 0; first < weights.panels; first += kSlabPanels) {
    long panels = std::min(kSlabPanels, weights.panels - first);
    Term slab{{dy.data + first * kPanel, dy.stride},
              transposed(weights, first, panels, slab_scratch)};
    if (first == 0) {
      multiply({{slab, extra}, dx}, count);
    } else {
      multiply({{slab}, dx, dx}, count);
    }
  }
}

#ifdef __AVX512BF16__
constexpr int kOuterRanks = 8, kOuterVectors = 3;
#else
constexpr int kOuterRanks = 4, kOuterVectors = 3;
#endif
constexpr long kOuterStrip = kOuterVectors * kLanes;

template <int R, bool Whole>
void add_outer_tile(Rows thin, Rows wide, long first, long last, long rank,
                    long column, Rows sums) {
  Floats tile[R][kOuterVectors] = {};
  for (long row = first; row < last; row++) {
    Floats values[kOuterVectors];
    UNROLLED for (int v = 0; v < kOuterVectors; v++) {
      long at = column + v * kLanes;
      values[v] = load(wide[row] + at, Whole ? kLanes : wide.width - at);
      _mm_prefetch(wide[row] + at + kOuterStrip, _MM_HINT_T1);
    }
    UNROLLED for (int r = 0; r < R; r++) {
      Floats factor = splat(thin[row][rank + r]);
      UNROLLED for (int v = 0; v < kOuterVectors; v++) {
        tile[r][v] = fma(factor, values[v], tile[r][v]);
      }
    }
  }
  UNROLLED for (int r = 0; r < R; r++) {
    UNROLLED for (int v = 0; v < kOuterVectors; v++) {
      float* sum = sums[rank + r] + column + v * kLanes;
      store(sum, load(sum) + tile[r][v]);
    }
  }
}

// thinᵀ wide in float32, as [thin.width, wide.width padded to whole strips].
inline Rows outer_product(Rows thin, Rows wide, long count) {
  constexpr long kBlockRows = 32;
  static Scratch scratch;
  const long strips = ceil_div(wide.width, kOuterStrip);
  const long size = thin.width * strips * kOuterStrip;
  Rows sums{scratch.take<float>(size), strips * kOuterStrip};
  std::fill_n(sums.data, size, 0.0f);
  const long tasks = std::min(strips, thread_count());
  parallel_tasks(tasks, [&](long task) {
    for (long first = 0; first < count; first += kBlockRows) {
      long last = std::min(count, first + kBlockRows);
      for (long strip = strips * task / tasks;
           strip < strips * (task + 1) / tasks; strip++) {
        long column = strip * kOuterStrip;
        for (long rank = 0; rank < thin.width; rank += kOuterRanks) {
          with_constant<kOuterRanks>(thin.width - rank, [&](auto ranks) {
            constexpr int R = decltype(ranks)::value;
            auto add = column + kOuterStrip <= wide.width
                           ? add_outer_tile<R, true>
                           : add_outer_tile<R, false>;
            add(thin, wide, first, last, rank, column, sums);
          });
        }
      }
    }
  });
  return sums;
}

// (A, B, x, thin) -> dA, dB. Returns the adapter's term of dx.
inline Term lora_backward(Call& call, Rows dy, Operands dy_operands, long count) {
  static Scratch d_thin_scratch, a_scratch;
  Packed a = Packed::of(call.operand()), b = Packed::of(call.operand());
  Rows x = call.rows(), thin = call.rows();
  Rows da = Call::as_rows(call.result()), db = Call::as_rows(call.result());
  const long rank = thin.width;

  Rows db_transposed = outer_product(thin, dy, count);
  for (long i = 0; i < dy.width; i++) {
    for (long r = 0; r < rank; r++) db[i][r] = db_transposed[r][i];
  }
  Rows d_thin{d_thin_scratch.take<float>(count * rank), rank};
  multiply_transposed(dy_operands, b, {}, d_thin, count);
  Rows da_padded = outer_product(d_thin, x, count);
  for (long r = 0; r < rank; r++) std::copy_n(da_padded[r], x.width, da[r]);
  return {operands(d_thin, count, thin_scratch),
          transposed(a, 0, a.panels, a_scratch)};
}

// (count, dy, W, [A, B, x, thin]) -> dx, [dA, dB]
inline void linear_backward(Call& call) {
  long count = call.integer();
  Rows dy = call.rows(), dx = call.result_rows(count);
  Operands dy_operands = operands(dy, count, wide_scratch);
  with_weights(call, dy.width, dx.width, [&](const auto& weights) {
    Term lora;
    if (call.has_more()) lora = lora_backward(call, dy, dy_operands, count);
    multiply_transposed(dy_operands, weights, lora, dx, count);
  });
}

}  // namespace cohort
