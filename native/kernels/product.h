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

inline Operands operands(Rows x, long count, Scratch& scratch) {
  // The extra line keeps a tile's rows out of each other's cache sets.
  long stride = round_up(x.width, 32) + 32;
  Operands result{scratch.take<Operand>(count * stride), stride};
  parallel_for(count, x.width, [&](long row) {
    Operand* to = result.data + row * stride;
    for (long i = 0; i < round_up(x.width, kPanel); i += kLanes) {
      store(to + i, load(x[row] + i, x.width - i));
    }
  });
  return result;
}

struct Term {
  Operands x;
  Packed weights;
};

// y = start + the sum of the terms. The second term is LoRA's, and may be empty.
template <typename T = float>
struct Product {
  Term terms[2];
  Matrix<T> y;
  // No data for zeros, and a width of 0 for a bias. It may be y itself.
  Rows start{nullptr, 0};
};

// Lines of the coming weights that one tile fetches for each pair of inputs.
struct Prefetch {
  const char* next;
  long step;
};

// sum += a b, in place. An AVX2 tile leaves no register free, and with `fma` the
// compiler moves sums between registers until it has to spill them.
INLINE void accumulate(Floats& sum, Floats a, Floats b) {
  asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
}

template <int R, int P>
INLINE void add_term(Floats (&sums)[R][P * kPanelVectors], const Term& term,
                     long row, long panel, Prefetch prefetch) {
  const long stride = term.x.stride, pairs = term.weights.pairs;
  const Operand* x = term.x.data + row * stride;
  const uint32_t* w = term.weights.at(panel);
  for (long pair = 0; pair < pairs; pair++, x += 2, w += kPanel) {
    UNROLLED for (int p = 0; p < P; p++) {
      _mm_prefetch(prefetch.next, _MM_HINT_T1);
      prefetch.next += prefetch.step;
    }
#ifdef __AVX512BF16__
    Words weights[P];
    UNROLLED for (int p = 0; p < P; p++) {
      weights[p] = load_words(w + p * pairs * kPanel);
    }
    UNROLLED for (int r = 0; r < R; r++) {
      int32_t both;
      std::memcpy(&both, x + r * stride, sizeof both);
      auto inputs = __m512bh(_mm512_set1_epi32(both));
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
__attribute__((noinline)) void sum_tile(const Term (&terms)[2], long row,
                                        long panel, Prefetch prefetch, Tile& tile) {
  Floats sums[R][P * kPanelVectors] = {};
  add_term<R, P>(sums, terms[0], row, panel, prefetch);
  add_term<R, P>(sums, terms[1], row, panel, {prefetch.next, 0});
  UNROLLED for (int r = 0; r < R; r++) {
    UNROLLED for (int v = 0; v < P * kPanelVectors; v++) tile[r][v] = sums[r][v];
  }
}

// Rows [first, last) against one group of panels. Meanwhile the tiles share out
// the fetching of the next group, which is what decoding would wait for.
template <typename T>
void multiply_group(const Product<T>& product, long first, long last, long panel) {
  const Packed& weights = product.terms[0].weights;
  const long tiles = ceil_div(last - first, kTileRows);
  Prefetch prefetch{reinterpret_cast<char*>(weights.at(panel + kTilePanels)),
                    ceil_div(64, tiles)};
  const Matrix<T> y = product.y;
  const Rows start = product.start;
  const long column = panel * kPanel;
  const long columns = std::min(y.width - column, kTilePanels * kPanel);
  for (long i = 0; i < tiles; i++) {
    const long top = first + (last - first) * i / tiles;
    const long end = first + (last - first) * (i + 1) / tiles;
    for (long row = top; start.data && row < end; row++) {
      UNROLLED for (long p = 0; p < kTilePanels; p++) {
        _mm_prefetch(start[row] + column + p * kPanel, _MM_HINT_T1);
      }
    }
    Tile tile;
    with_constant<kTileRows>(end - top, [&](auto rows) {
      with_constant<kTilePanels>(weights.panels - panel, [&](auto panels) {
        sum_tile<decltype(rows)::value, decltype(panels)::value>(
            product.terms, top, panel, prefetch, tile);
      });
    });
    for (long row = top; row < end; row++) {
      each_vector(columns, [&](long at, long n) INLINE_LAMBDA {
        Floats base = start.data ? load(start[row] + column + at, n) : Floats{};
        store(y[row] + column + at, base + tile[row - top][at / kLanes], n);
      });
    }
    prefetch.next += prefetch.step * kTilePanels * weights.pairs;
  }
}

// How many tiles' rows of x stay in L2 together.
inline long tiles_per_block(long pairs) {
  constexpr long kBlockBytes = 192 << 10;
  const long tile_bytes = kTileRows * 2 * pairs * sizeof(Operand);
  return std::max(4L, kBlockBytes / tile_bytes);
}

// A task takes a block of rows, and a range of the weights.
template <typename T = float>
void multiply(const Product<T>& product, long count) {
  const Packed& weights = product.terms[0].weights;
  const long groups = ceil_div(weights.panels, kTilePanels);
  const long tiles = ceil_div(count, kTileRows);
  long blocks = ceil_div(tiles, tiles_per_block(weights.pairs));
  if (blocks == 0) return;
  const long wanted = thread_count() * (blocks == 1 ? 2 : 12);
  const long ranges = std::min(groups, ceil_div(wanted, blocks));
  blocks = std::min(tiles, std::max(blocks, wanted / ranges));
  parallel_tasks(blocks * ranges, [&](long task) {
    long block = task / ranges, range = task % ranges;
    long first = tiles * block / blocks * kTileRows;
    long last = std::min(count, tiles * (block + 1) / blocks * kTileRows);
    for (long group = groups * range / ranges;
         group < groups * (range + 1) / ranges; group++) {
      multiply_group(product, first, last, group * kTilePanels);
    }
  });
}

}  // namespace cohort
