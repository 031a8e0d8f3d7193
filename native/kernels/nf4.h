// A matrix in NF4, laid out as lib/model/nf4.ts describes. A product expands a few
// panels at a time to bf16, in its thread's cache, and then runs as on any others.
#pragma once

#include <optional>

#include "product.h"

namespace cohort {

class Nf4 {
 public:
  const long panels, pairs;

  Nf4(ffi::AnyBuffer blocks, ffi::AnyBuffer scales, long outputs, long inputs)
      : panels(ceil_div(outputs, kPanel)),
        pairs(round_up(inputs, kPanel) / 2),
        outputs_(outputs),
        inputs_(inputs),
        blocks_(blocks.reinterpret_data<uint8_t>()),
        levels_(scales.typed_data<float>()),
        steps_(levels_ + 16),
        offset_(steps_[256]),
        groups_(steps_ + 257) {
    const long groups = levels_ + scales.element_count() - groups_;
    group_shift_ = groups == blocks.dimensions()[0] ? 0 : 8;
  }

  // Panels [first, last), until the calling thread's next view.
  Packed view(long first, long last) const {
    static thread_local Scratch row_scratch, panel_scratch;
    Bf16* rows = row_scratch.take<Bf16>(kPanel * inputs_ + 2 * kBlock);
    Packed result{panel_scratch.take<uint32_t>((last - first) * pairs * kPanel),
                  last, pairs, first};
    for (long panel = first; panel < last; panel++) {
      const long top = panel * kPanel, count = std::min(kPanel, outputs_ - top);
      // Blocks run on across the ends of rows.
      const long begin = top * inputs_, end = begin + count * inputs_;
      Bf16* to = rows;
      for (long block = begin / kBlock; block * kBlock < end; block++, to += kBlock) {
        expand(block, to);
      }
      pack_panel(rows + begin % kBlock, count, inputs_, result.at(panel));
    }
    return result;
  }

  // The whole matrix, unrounded.
  void expand_all(float* to) const {
    const long size = outputs_ * inputs_;
    parallel_for(ceil_div(size, kBlock), kBlock, [&](long block) {
      const uint8_t* codes = blocks_ + block * kBlockBytes;
      const float scale = scale_of(block);
      for (long i = 0; i < std::min(kBlock, size - block * kBlock); i++) {
        to[block * kBlock + i] = levels_[codes[i / 2] >> (i % 2 ? 0 : 4) & 15] * scale;
      }
    });
  }

 private:
  static constexpr long kBlock = 64, kBlockBytes = kBlock / 2 + 1;
  typedef uint32_t Eight __attribute__((vector_size(32)));

  INLINE float scale_of(long block) const {
    const uint8_t step = blocks_[block * kBlockBytes + kBlock / 2];
    return steps_[step] * groups_[block >> group_shift_] + offset_;
  }

  // Eight levels, scaled and rounded. Each half of the result starts with the low
  // bytes of four, and then their high bytes.
  INLINE __m256i level_bytes(long first, float scale) const {
    Eight bits = Eight(_mm256_loadu_ps(levels_ + first) * scale);
    bits += 0x7fff + (bits >> 16 & 1);
    return _mm256_shuffle_epi8(__m256i(bits), _mm256_set1_epi64x(0x0f0b07030e0a0602));
  }

  // A block has only 16 values, so byte shuffles can look its weights up.
  INLINE void expand(long block, Bf16* to) const {
    const uint8_t* from = blocks_ + block * kBlockBytes;
    _mm_prefetch(from + 1024, _MM_HINT_T0);
    const float scale = scale_of(block);
    const __m256i both =
        _mm256_unpacklo_epi32(level_bytes(0, scale), level_bytes(8, scale));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 0, 4, 1, 5);
    const __m256i low = _mm256_permutevar8x32_epi32(both, order);
    const __m256i high = _mm256_permutevar8x32_epi32(both, __m256i(Eight(order) + 2));

    const Eight codes = Eight(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
    const auto even = __m256i(codes >> 4 & 0x0f0f0f0f), odd = __m256i(codes & 0x0f0f0f0f);
    const __m256i indices[] = {_mm256_unpacklo_epi8(even, odd),
                               _mm256_unpackhi_epi8(even, odd)};
    auto* eights = reinterpret_cast<__m128i*>(to);
    UNROLLED for (long i = 0; i < 2; i++) {
      const __m256i lows = _mm256_shuffle_epi8(low, indices[i]);
      const __m256i highs = _mm256_shuffle_epi8(high, indices[i]);
      _mm256_storeu2_m128i(eights + 2 * i + 4, eights + 2 * i,
                           _mm256_unpacklo_epi8(lows, highs));
      _mm256_storeu2_m128i(eights + 2 * i + 5, eights + 2 * i + 1,
                           _mm256_unpackhi_epi8(lows, highs));
    }
  }

  const long outputs_, inputs_;
  const uint8_t* const blocks_;
  const float *const levels_, *const steps_;
  const float offset_;
  const float* const groups_;
  long group_shift_;
};

// (blocks, scales) -> the matrix in float32, for one of XLA's own products
inline void expand_nf4(Call& call) {
  ffi::AnyBuffer blocks = call.operand(), scales = call.operand(), matrix = call.result();
  auto shape = matrix.dimensions();
  Nf4(blocks, scales, shape[0], shape[1]).expand_all(matrix.typed_data<float>());
}

// The product with `weights` in its first term. Each panel is expanded once.
inline void multiply(const Product& product, const Nf4& weights, long count) {
  constexpr long kViewBytes = 128 << 10;
  const long groups = product.groups();
  const long bytes = weights.panels * weights.pairs * kPanel * 4;
  const long tasks = std::min(
      groups, round_up(ceil_div(bytes, kViewBytes), 2 * thread_count()));
  const long block = tiles_per_block(product) * kTileRows;
  parallel_tasks(tasks, [&](long task) {
    const long first = groups * task / tasks, last = groups * (task + 1) / tasks;
    Product part = product;
    part.terms[0].weights =
        weights.view(first * kTilePanels, std::min(weights.panels, last * kTilePanels));
    for (long row = 0; row < count; row += block) {
      for (long group = first; group < last; group++) {
        multiply_group(part, row, std::min(count, row + block), group);
      }
    }
  });
}

// A linear map's matrix: the next operand if that is packed, or the next two in NF4.
struct Weights {
  Packed packed;
  std::optional<Nf4> nf4;

  void take(Call& call, long outputs, long inputs) {
    ffi::AnyBuffer first = call.operand();
    if (first.element_type() == ffi::BF16) {
      packed = Packed::of(first);
    } else {
      nf4.emplace(first, call.operand(), outputs, inputs);
      packed = {nullptr, nf4->panels, nf4->pairs};
    }
  }
  Packed view(long panel) const { return nf4 ? nf4->view(panel, panel + 1) : packed; }
};

}  // namespace cohort
