// What a product multiplies: rows of activations, and packed weights.
#pragma once

#include "packed.h"

namespace cohort {

#ifdef __AVX512BF16__
using Operand = Bf16;
#else
using Operand = float;
#endif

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

// A tile's share in fetching the next group of panels: it is the `index`th of the
// tiles, and moves on by `step` bytes for each line that it reads of this group.
struct Prefetch {
  long index, step;
};

}  // namespace cohort
