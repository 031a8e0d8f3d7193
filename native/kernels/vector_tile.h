// A tile of a product, in the vector registers.
#pragma once

#include "terms.h"

namespace cohort {

// A tile is as many sums as the registers hold.
#ifdef __AVX512BF16__
constexpr int kTileRows = 8, kTilePanels = 3;
#else
constexpr int kTileRows = 6, kTilePanels = 1;
#endif
constexpr int kPanelVectors = kPanel / kLanes;
using Tile = Floats[kTileRows][kTilePanels * kPanelVectors];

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

class Multiplier {
 public:
  // Of `panels` from `panel` on, it takes as many as a tile has room for.
  INLINE void sum(const Terms& terms, long row, long rows, long panel, long panels,
                  Prefetch share, Tile& tile) {
    with_constant<kTileRows>(rows, [&](auto down) {
      with_constant<kTilePanels>(panels, [&](auto across) {
        sum_tile<decltype(down)::value, decltype(across)::value>(terms, row, panel,
                                                                 share, tile);
      });
    });
  }
};

}  // namespace cohort
