// y = x Wᵀ on packed bf16 weights, summed in float32.
//
// AVX-512 BF16 multiplies bf16 pairs directly, so x is rounded to bf16. AVX2
// widens the weights instead and leaves x in float32. Either way each output sums
// in one fixed order, so a row's result does not depend on the rest of its batch.
#pragma once

#include "packed.h"

namespace cohort {

// A tile is as many sums as the registers hold.
#ifdef __AVX512BF16__
using Operand = Bf16;
constexpr int kTileRows = 8, kTilePanels = 3;
#else
using Operand = float;
constexpr int kTileRows = 6, kTilePanels = 1;
#endif
constexpr int kPanelVectors = kPanel / kLanes;
using Tile = Floats[kTileRows][kTilePanels * kPanelVectors];

// The rows of x as a product reads them, padded with zeros to whole panels.
struct Operands {
  Operand* data = nullptr;
  long stride = 0;
};

// Activations on their way into a product. Those in the right form are not copied.
class Input {
 public:
  Operands operands;

  Input() = default;
  Input(Activations x, long count, Scratch& scratch) : x_(x) {
    copied_ = x.narrow != std::is_same_v<Operand, Bf16> || x.width % kPanel != 0;
    // The extra line keeps a tile's rows out of each other's cache sets.
    const long stride = round_up(x.width, 32) + 32;
    operands = copied_ ? Operands{scratch.take<Operand>(count * stride), stride}
                       : Operands{static_cast<Operand*>(x.data), x.width};
  }

  long width() const { return x_.width; }
  bool copied() const { return copied_; }

  // Makes rows [first, last) of `operands` ready.
  void prepare(long first, long last) const {
    if (!copied_) return;
    x_.visit([&](auto x) {
      for (long row = first; row < last; row++) {
        Operand* to = operands.data + row * operands.stride;
        each_vector(x.width, [&](long i, long n) INLINE_LAMBDA {
          store(to + i, load(x[row] + i, n));
        });
        std::fill(to + x.width, to + round_up(x.width, kPanel), Operand{});
      }
    });
  }

 private:
  Activations x_{};
  bool copied_ = false;
};

struct Term {
  Operands x;
  Packed weights;
};

// At most three maps share an input, and each has a term for its adapter.
constexpr int kMostMaps = 3;
using Terms = Term[2 * kMostMaps];

// y = start + the sum of the terms. All but the first may be empty.
struct Product {
  Terms terms;
  Activations y;
  // No data for zeros, and a width of 0 for a bias. It may be y itself.
  Rows start{nullptr, 0};

  long groups() const { return ceil_div(terms[0].weights.panels, kTilePanels); }
};

// A tile's share in fetching the next group of panels: it is the `index`th of the
// tiles, and moves on by `step` bytes for each line that it reads of this group.
struct Prefetch {
  long index, step;
};

template <int R, int P>
INLINE void add_term(Floats (&sums)[R][P * kPanelVectors], const Term& term,
                     long row, long panel, Prefetch share) {
  const long stride = term.x.stride, pairs = term.weights.pairs;
  const Operand* x = term.x.data + row * stride;
  const uint32_t* w = term.weights.at(panel);
  const char* next = reinterpret_cast<const char*>(term.weights.at(panel + P)) +
                     share.index * share.step * P * pairs;
  for (long pair = 0; pair < pairs; pair++, x += 2, w += kPanel) {
    UNROLLED for (int p = 0; p < P; p++, next += share.step) prefetch(next);
#ifdef __AVX512BF16__
    Words weights[P];
    UNROLLED for (int p = 0; p < P; p++) {
      weights[p] = load_words(w + p * pairs * kPanel);
    }
    UNROLLED for (int r = 0; r < R; r++) {
      const auto inputs = __m512bh(splat_word(x + r * stride));
      UNROLLED for (int p = 0; p < P; p++) {
        sums[r][p] = _mm512_dpbf16_ps(sums[r][p], inputs, __m512bh(weights[p]));
      }
    }
#else
    UNROLLED for (int half = 0; half < 2; half++) {
      Floats left = widen(load_words(w), half);
      Floats right = widen(load_words(w + kLanes), half);
      UNROLLED for (int r = 0; r < R; r++) {
        Floats input = splat(x[r * stride + half]);
        accumulate(sums[r][0], input, left);
        accumulate(sums[r][1], input, right);
      }
      // Otherwise the compiler keeps the loaded words and spills the sums.
      asm volatile("" : "+r"(w), "+r"(x));
    }
#endif
  }
}

template <int R, int P>
__attribute__((noinline)) void sum_tile(const Terms& terms, long row, long panel,
                                        Prefetch share, Tile& tile) {
  Floats sums[R][P * kPanelVectors] = {};
  for (const Term& term : terms) {
    if (term.weights.pairs > 0) add_term<R, P>(sums, term, row, panel, share);
  }
  UNROLLED for (int r = 0; r < R; r++) {
    UNROLLED for (int v = 0; v < P * kPanelVectors; v++) tile[r][v] = sums[r][v];
  }
}

// Rows [first, last) against one group of panels. Meanwhile the tiles share out
// the fetching of the next group, which is what decoding would wait for.
inline void multiply_group(const Product& product, long first, long last, long group) {
  const long panel = group * kTilePanels, panels = product.terms[0].weights.panels - panel;
  const long tiles = ceil_div(last - first, kTileRows), step = ceil_div(64, tiles);
  const long column = panel * kPanel;
  const long columns = std::min(product.y.width - column, kTilePanels * kPanel);
  const Rows start = product.start;
  product.y.visit([&](auto y) {
    for (long i = 0; i < tiles; i++) {
      const long top = first + (last - first) * i / tiles;
      const long end = first + (last - first) * (i + 1) / tiles;
      for (long row = top; row < end; row++) {
        UNROLLED for (long at = column; at < column + kTilePanels * kPanel; at += kPanel) {
          if (start.data) prefetch(start[row] + at);
          prefetch(y[row] + at);
        }
      }
      Tile tile;
      with_constant<kTileRows>(end - top, [&](auto rows) {
        with_constant<kTilePanels>(panels, [&](auto across) {
          sum_tile<decltype(rows)::value, decltype(across)::value>(
              product.terms, top, panel, {i, step}, tile);
        });
      });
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
