// y = x Wᵀ on packed bf16 weights, summed in float32.
//
// AMX and AVX-512 BF16 multiply bf16 pairs directly, so x is rounded to bf16. AVX2
// widens the weights instead and leaves x in float32. Either way each output sums
// in one fixed order, so a row's result does not depend on the rest of its batch.
#pragma once

#ifdef __AMX_BF16__
#include "amx_tile.h"
#else
#include "vector_tile.h"
#endif

namespace cohort {

// y = start + the sum of the terms. All but the first may be empty.
struct Product {
  Terms terms;
  Activations y;
  // No data for zeros, and a width of 0 for a bias. It may be y itself.
  Rows start{nullptr, 0};

  long groups() const { return ceil_div(terms[0].weights.panels, kTilePanels); }
};

// Rows [first, last) against one group of panels. Meanwhile the tiles share out
// the fetching of the next group, which is what decoding would wait for.
inline void multiply_group(const Product& product, long first, long last, long group) {
  const long panel = group * kTilePanels, panels = product.terms[0].weights.panels - panel;
  const long tiles = ceil_div(last - first, kTileRows), step = ceil_div(64, tiles);
  const long column = panel * kPanel;
  const long columns = std::min(product.y.width - column, kTilePanels * kPanel);
  const Rows start = product.start;
  product.y.visit([&](auto y) {
    Multiplier multiplier;
    for (long i = 0, top = first, end; i < tiles; i++, top = end) {
      end = top + ceil_div(last - top, tiles - i);
      for (long row = top; row < end; row++) {
        UNROLLED for (long at = column; at < column + kTilePanels * kPanel; at += kPanel) {
          if (start.data) prefetch(start[row] + at);
          prefetch(y[row] + at);
        }
      }
      Tile tile;
      multiplier.sum(product.terms, top, end - top, panel, panels, {i, step}, tile);
      for (long row = top; row < end; row++) {
        each_vector(columns, [&](long at, long n) INLINE_LAMBDA {
          Floats base = start.data ? load(start[row] + column + at, n) : Floats{};
          store(y[row] + column + at, base + tile[row - top][at / kLanes], n);
        });
      }
    }
  });
}

// Rows [first, last), on the calling thread alone.
inline void multiply_rows(const Product& product, long first, long last) {
  for (long group = 0; group < product.groups(); group++) {
    multiply_group(product, first, last, group);
  }
}

// How many tiles' rows of x stay in L2 together.
inline long tiles_per_block(const Product& product) {
  constexpr long kBlockBytes = (kLanes == 16 ? 384 : 192) << 10;
  long pairs = 0;
  for (const Term& term : product.terms) pairs += term.weights.pairs;
  return std::max<long>(4, kBlockBytes / (kTileRows * 2 * pairs * sizeof(Operand)));
}

// Products of the same x, as one loop. A task is a block of rows and a group of
// panels. With few rows the threads divide the weights, and with many, the rows.
inline void multiply(const Product* products, long maps, long count) {
  long groups = 0;
  for (long i = 0; i < maps; i++) groups += products[i].groups();
  const long tiles = ceil_div(count, kTileRows), threads = thread_count();
  long blocks = std::max(ceil_div(tiles, tiles_per_block(products[0])),
                         ceil_div(2 * threads, groups));
  if (blocks > 1 && tiles >= 4 * threads) blocks = round_up(blocks, threads);
  blocks = std::min(blocks, tiles);
  parallel_tasks(blocks * groups, [&](long task) {
    const Product* product = products;
    long block = task / groups, group = task % groups;
    for (; group >= product->groups(); product++) group -= product->groups();
    multiply_group(*product, tiles * block / blocks * kTileRows,
                   std::min(count, tiles * (block + 1) / blocks * kTileRows), group);
  });
}

inline void multiply(const Product& product, long count) { multiply(&product, 1, count); }

}  // namespace cohort
