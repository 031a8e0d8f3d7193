// A tile of a product, in AMX's eight matrix registers: four of sums, two of x's
// rows and two of weights. Sixteen pairs of a packed panel are one register as they lie.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "terms.h"

namespace cohort {

constexpr int kTileRows = 32, kTilePanels = 2;
using Tile = Floats[kTileRows][kTilePanels];

// Linux saves the registers only for a process that has asked. Any other would die.
inline bool may_use_amx() {
  constexpr long kRequestPermission = 0x1023, kTileData = 18;
  static const bool granted = syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return granted;
}

// It has its thread's registers while it lives.
class Multiplier {
 public:
  ~Multiplier() { asm volatile("tilerelease"); }

  // Of `panels` from `panel` on, it takes as many as a tile has room for.
  INLINE void sum(const Terms& terms, long row, long rows, long panel, long panels,
                  Prefetch share, Tile& tile) {
    const Rows to{reinterpret_cast<float*>(tile), kTilePanels * kPanel};
    fill(to, rows, panels, [&](auto down, auto across) INLINE_LAMBDA {
      for (const Term& term : terms) {
        if (term.weights.pairs > 0) add_term<down, across>(term, row, panel, share);
      }
    });
  }

  // `count` rows of a term that is in the cache, against all its panels.
  void sum_all(const Term& term, long count, Rows to) {
    for (long row = 0; row < count; row += kTileRows) {
      const long rows = std::min<long>(kTileRows, count - row);
      for (long panel = 0; panel < term.weights.panels; panel += kTilePanels) {
        fill({to[row] + panel * kPanel, to.width}, rows, term.weights.panels - panel,
             [&](auto down, auto across) INLINE_LAMBDA {
               add_term<down, across>(term, row, panel, {});
             });
      }
    }
  }

 private:
  // A register has up to this many rows, each of this many words.
  static constexpr long kSide = 16, kRowBytes = 4 * kSide;
  // The sums of half h of the rows and panel p are in register 2 h + p.
  static constexpr int kX = 4, kWeights = 6;

  template <int N, typename Body>
  static INLINE void each(Body body) {
    body(std::integral_constant<int, 0>());
    if constexpr (N > 1) body(std::integral_constant<int, 1>());
  }

  // Clears the sums, has `add` add to them, and stores them.
  template <typename Add>
  INLINE void fill(Rows to, long rows, long panels, Add add) {
    if (rows != rows_) shape(rows);
    with_constant<2>(ceil_div(rows, kSide), [&](auto down) {
      with_constant<2>(panels, [&](auto across) {
        each<down>([&](auto h) INLINE_LAMBDA {
          each<across>([&](auto p) INLINE_LAMBDA { clear<2 * h + p>(); });
        });
        add(down, across);
        each<down>([&](auto h) INLINE_LAMBDA {
          each<across>([&](auto p) INLINE_LAMBDA {
            store<2 * h + p>(to[h * kSide] + p * kPanel, 4 * to.width);
          });
        });
      });
    });
  }

  void shape(long rows) {
    struct alignas(64) {
      uint8_t palette = 1, unused[15] = {};
      uint16_t bytes[16] = {};
      uint8_t rows[16] = {};
    } shapes;
    const long top = std::min(rows, kSide), bottom = rows - top;
    const long heights[] = {top, top, bottom, bottom, top, bottom, kSide, kSide};
    for (int i = 0; i < 8; i++) {
      shapes.rows[i] = heights[i];
      shapes.bytes[i] = heights[i] > 0 ? kRowBytes : 0;
    }
    asm volatile("ldtilecfg %0" : : "m"(shapes));
    rows_ = rows;
  }

  template <int H, int P>
  INLINE void add_term(const Term& term, long row, long panel, Prefetch share) const {
    const long stride = term.x.stride, pairs = term.weights.pairs;
    const Operand* x = term.x.data + row * stride;
    const uint32_t* w = term.weights.at(panel);
    const char* next = reinterpret_cast<const char*>(term.weights.at(panel + P)) +
                       share.index * share.step * P * pairs;
    const char* due = next;
    long left = pairs;
    for (; left >= kSide; left -= kSide, x += 2 * kSide, w += kSide * kPanel) {
      for (due += kSide * P * share.step; next < due; next += 64) prefetch(next);
      add_block<H, P>(x, stride, w, pairs * kPanel);
    }
    if (left == 0) return;

    // The last pairs, with zeros on both sides: whatever lies beyond may be NaN.
    Words last_x[H * kSide], last_w[P][kSide];
    for (long r = 0; r < rows_; r++) {
      last_x[r] = Words(_mm512_maskz_loadu_epi32((1 << left) - 1, x + r * stride));
    }
    UNROLLED for (long p = 0; p < P; p++) {
      UNROLLED for (long i = 0; i < kSide; i++) {
        last_w[p][i] = i < left ? load_words(w + (p * pairs + i) * kPanel) : Words{};
      }
    }
    add_block<H, P>(reinterpret_cast<Operand*>(last_x), 2 * kSide,
                    reinterpret_cast<uint32_t*>(last_w), kSide * kPanel);
  }

  // Sixteen pairs. The rows pass by, so they leave L1 to the weights.
  template <int H, int P>
  static INLINE void add_block(const Operand* x, long stride, const uint32_t* w,
                               long panel_words) {
    each<H>([&](auto h) INLINE_LAMBDA {
      stream<kX + h>(x + h * kSide * stride, 2 * stride);
      each<P>([&](auto p) INLINE_LAMBDA {
        if (h == 0) load<kWeights + p>(w + p * panel_words, kRowBytes);
        multiply<2 * h + p, kX + h, kWeights + p>();
      });
    });
  }

  // The compiler's own intrinsics take no computed register, and hide what they read.
  template <int R>
  static INLINE void clear() {
    asm volatile("tilezero %%tmm%c0" : : "i"(R));
  }
  template <int R>
  static INLINE void load(const void* from, long stride) {
    asm volatile("tileloadd (%1,%2), %%tmm%c0" : : "i"(R), "r"(from), "r"(stride) : "memory");
  }
  template <int R>
  static INLINE void stream(const void* from, long stride) {
    asm volatile("tileloaddt1 (%1,%2), %%tmm%c0" : : "i"(R), "r"(from), "r"(stride) : "memory");
  }
  template <int R>
  static INLINE void store(void* to, long stride) {
    asm volatile("tilestored %%tmm%c0, (%1,%2)" : : "i"(R), "r"(to), "r"(stride) : "memory");
  }
  template <int Sums, int X, int Weights>
  static INLINE void multiply() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(X), "i"(Weights));
  }

  long rows_ = 0;
};

}  // namespace cohort
