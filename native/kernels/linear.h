// Linear maps of one input, each with an optional LoRA pair:
//
//   thin = x Aᵀ,   y = start + x Wᵀ + thin Bᵀ
//
// The adapter is a second term of the same product, so it is never merged into W,
// where bf16 would round a small update away.
#pragma once

#include "nf4.h"

namespace cohort {

// One for each map, and shared with the backward pass.
inline Scratch wide_scratch[kMostMaps], thin_scratch[kMostMaps];

// (count, x, then for each map: W, start, A, B) -> for each map: y, thin
// `start` is a matrix like y, a bias, or empty. With no adapter, A, B and thin are empty.
inline void linear(Call& call) {
  const long count = call.integer();
  const Input x(call.activations(), count, wide_scratch[0]);
  Weights weights[kMostMaps];
  Product products[kMostMaps], thin_products[kMostMaps];
  Input thin[kMostMaps];
  long maps = 0, adapters = 0;
  bool packed = true;
  for (; call.has_more(); maps++) {
    Product& product = products[maps];
    // Only kernels read these results, so their padding is left as it is.
    product.y = Activations::of(call.result());
    const Activations thin_rows = Activations::of(call.result());
    weights[maps].take(call, product.y.width, x.width());
    packed &= !weights[maps].nf4;
    product.terms[0] = {x.operands, weights[maps].packed};
    const ffi::AnyBuffer start = call.operand(), a = call.operand(), b = call.operand();
    if (start.element_count() > 0) {
      const long stride = start.dimensions().size() == 2 ? product.y.width : 0;
      product.start = {start.typed_data<float>(), stride};
    }
    if (thin_rows.width == 0) continue;
    thin_products[adapters] = {{{x.operands, Packed::of(a)}}, thin_rows};
    thin[adapters] = Input(thin_rows, count, thin_scratch[adapters]);
    product.terms[1] = {thin[adapters++].operands, Packed::of(b)};
  }

  // A tile of rows goes through every A while it is still in the cache.
  const long tiles = x.copied() || adapters > 0 ? ceil_div(count, kTileRows) : 0;
  parallel_for(tiles, kTileRows * x.width(), [&](long tile) {
    const long first = tile * kTileRows, last = std::min(count, first + kTileRows);
    x.prepare(first, last);
    for (long i = 0; i < adapters; i++) {
      multiply_rows(thin_products[i], first, last);
      thin[i].prepare(first, last);
    }
  });

  if (packed) return multiply(products, maps, count);
  for (long i = 0; i < maps; i++) {
    weights[i].nf4 ? multiply(products[i], *weights[i].nf4, count)
                   : multiply(products[i], count);
  }
}

}  // namespace cohort
