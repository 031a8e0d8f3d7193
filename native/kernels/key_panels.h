// A path's keys with their positions side by side, so that their dot products with
// queries are a matrix product:
//
//   [positions / lanes panels] [a head's words] [lanes]
//
// Paths that are read in turn mostly share a prefix, which is laid out only once.
#pragma once

#include <vector>

#include "keys.h"
#include "product.h"

namespace cohort {

template <typename T>
class KeyPanels {
  // With AVX-512, a word of a bf16 cache stays a pair, and queries are rounded too.
  static constexpr bool kPaired = kLanes == 16 && std::is_same_v<T, Bf16>;
  using Vector = std::conditional_t<kPaired, Words, Floats>;
  static constexpr int kRows = 6, kPanels = kLanes / 4;

 public:
  using Query = std::conditional_t<kPaired, Bf16, float>;

  KeyPanels(Scratch& scratch, long width, long longest)
      : words_(kPaired ? width / 2 : width),
        data_(scratch.take<Words>(ceil_div(longest, kLanes) * words_)) {}

  // The positions held, with copies of the last key up to a whole vector.
  long padded() const { return round_up(slots_.size(), kLanes); }

  void follow(Path<T> path) {
    const int32_t* end = path.slots + path.length;
    const long same =
        std::mismatch(path.slots, end, slots_.begin(), slots_.end()).first - path.slots;
    slots_.resize(same);
    slots_.insert(slots_.end(), path.slots + same, end);
    fetch(path, same, same + 2 * kLanes);
    for (long panel = same / kLanes; panel * kLanes < path.length; panel++) {
      fetch(path, (panel + 2) * kLanes, (panel + 3) * kLanes);
      lay_out(path, panel);
    }
  }

  // [queries][positions], in `scratch`.
  Rows dot(Matrix<Query> queries, long count, Scratch& scratch) const {
    // An odd number of cache lines keeps rows out of each other's sets.
    const long stride = round_up(padded(), 32) + 16, panels = padded() / kLanes;
    const Rows dots{scratch.take<float>(count * stride), stride};
#ifdef __AMX_BF16__
    if constexpr (kPaired) {
      // The panels are in the order of a packed matrix.
      const Packed keys{reinterpret_cast<uint32_t*>(data_), panels, words_};
      Multiplier().sum_all({{queries.data, queries.width}, keys}, count, dots);
      return dots;
    }
#endif
    for (long panel = 0; panel < panels; panel += kPanels) {
      for (long top = 0; top < count; top += kRows) {
        with_constant<kRows>(count - top, [&](auto rows) {
          with_constant<kPanels>(panels - panel, [&](auto across) {
            tile<decltype(rows)::value, decltype(across)::value>(
                {queries[top], queries.width}, data_ + panel * words_,
                {dots[top] + panel * kLanes, stride});
          });
        });
      }
    }
    return dots;
  }

 private:
  // A slot's value comes too, since it is read next.
  static void fetch(Path<T> path, long first, long last) {
    for (long i = first; i < std::min(last, path.length); i++) {
      for (long at = 0; at < 2 * path.width; at += 64 / sizeof(T)) {
        prefetch(path[i] + at);
      }
    }
  }

  // The vector of a head's words that starts at `word`.
  static INLINE Words words_of(const T* head, long word) {
    if constexpr (kPaired) return load_words(head + 2 * word);
    const Chunk chunk = load_chunk(head + word / kChunk * kChunk);
    return Words(word % kChunk == 0 ? chunk.first : chunk.second);
  }

  void lay_out(Path<T> path, long panel) {
    for (long word = 0; word < words_; word += kLanes) {
      Words square[kLanes];
      UNROLLED for (long i = 0; i < kLanes; i++) {
        square[i] = words_of(path[std::min(panel * kLanes + i, path.length - 1)], word);
      }
      transpose(square);
      Words* to = data_ + panel * words_ + word;
      UNROLLED for (long i = 0; i < kLanes; i++) to[i] = square[i];
    }
  }

  template <int R, int P>
  void tile(Matrix<Query> queries, const Words* panels, Rows dots) const {
    Floats sums[R][P] = {};
    const long words = words_;
    for (long word = 0; word < words; word++) {
      Vector keys[P];
      UNROLLED for (int p = 0; p < P; p++) keys[p] = Vector(panels[p * words + word]);
      UNROLLED for (int r = 0; r < R; r++) {
        const auto query = Vector(splat_word(queries[r] + word * (kPaired ? 2 : 1)));
        UNROLLED for (int p = 0; p < P; p++) accumulate(sums[r][p], query, keys[p]);
      }
    }
    UNROLLED for (int r = 0; r < R; r++) {
      UNROLLED for (int p = 0; p < P; p++) store(dots[r] + p * kLanes, sums[r][p]);
    }
  }

  const long words_;
  Words* const data_;
  std::vector<int32_t> slots_;
};

}  // namespace cohort
