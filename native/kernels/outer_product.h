// sums += thinᵀ wide, in float32: an adapter's gradient over a block of rows.
#pragma once

#include "product.h"

namespace cohort {

constexpr int kOuterRanks = kLanes / 2, kOuterVectors = 3;
// The rows of `sums` are whole strips.
constexpr long kOuterStrip = kOuterVectors * kLanes;

template <int R, int V>
void add_outer_tile(Rows thin, Operands wide, long count, Rows sums) {
  Floats tile[R][V] = {};
  for (long row = 0; row < count; row++) {
    Floats values[V];
    UNROLLED for (int v = 0; v < V; v++) {
      values[v] = load(wide.data + row * wide.stride + v * kLanes);
    }
    UNROLLED for (int r = 0; r < R; r++) {
      const Floats factor = splat(thin[row][r]);
      UNROLLED for (int v = 0; v < V; v++) accumulate(tile[r][v], factor, values[v]);
    }
  }
  UNROLLED for (int r = 0; r < R; r++) {
    UNROLLED for (int v = 0; v < V; v++) {
      float* sum = sums[r] + v * kLanes;
      store(sum, load(sum) + tile[r][v]);
    }
  }
}

inline void add_outer_product(Rows thin, const Input& wide, long first, long last,
                              Rows sums) {
  const Operands from = wide.operands;
  for (long column = 0; column < wide.width(); column += kOuterStrip) {
    for (long rank = 0; rank < thin.width; rank += kOuterRanks) {
      with_constant<kOuterRanks>(thin.width - rank, [&](auto ranks) {
        with_constant<kOuterVectors>(ceil_div(wide.width() - column, kLanes), [&](auto vectors) {
          add_outer_tile<decltype(ranks)::value, decltype(vectors)::value>(
              {thin[first] + rank, thin.width},
              {from.data + first * from.stride + column, from.stride}, last - first,
              {sums[rank] + column, sums.width});
        });
      });
    }
  }
}

}  // namespace cohort
