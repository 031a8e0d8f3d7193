// A bf16 matrix W[outputs, inputs] in the order that a product reads it:
//
//   [outputs / 16 panels] [inputs / 2 pairs] [16 outputs] [2 inputs]
//
// with both sizes padded by zeros to a multiple of 16. It is the only copy of the
// weights: the backward product and the embedding lookup read it too.
#pragma once

#include "buffers.h"

namespace cohort {

constexpr long kPanel = 16;

struct Packed {
  uint32_t* words = nullptr;
  long panels = 0;
  long pairs = 0;
  // The panel at `words`, where only the later part of a matrix is there.
  long first = 0;

  static Packed of(ffi::AnyBuffer buffer) {
    auto shape = buffer.dimensions();
    return {static_cast<uint32_t*>(buffer.untyped_data()), shape[0], shape[1]};
  }
  uint32_t* at(long panel, long pair = 0) const {
    return words + ((panel - first) * pairs + pair) * kPanel;
  }
  Bf16 entry(long output, long input) const {
    return at(output / kPanel, input / 2)[output % kPanel] >> input % 2 * 16;
  }
};

// Eight rows of eight 32-bit words.
struct Square {
  __m256 rows[8];
};

// The transpose of the square at `from`, with zeros past `rows` and `columns`.
template <typename T>
INLINE Square transposed_square(const T* from, long stride, long rows,
                                long columns) {
  constexpr long kWidth = 32 / sizeof(T);
  T padded[8 * kWidth];
  if (rows < 8 || columns < kWidth) {
    std::fill_n(padded, 8 * kWidth, T{});
    for (long i = 0; i < std::min(8L, rows); i++) {
      std::copy_n(from + i * stride, std::min(kWidth, columns), padded + i * kWidth);
    }
    from = padded;
    stride = kWidth;
  }
  Square result;
  UNROLLED for (long half = 0; half < 2; half++) {
    __m256 in[4];
    UNROLLED for (long i = 0; i < 4; i++) {
      __m128 top, bottom;
      std::memcpy(&top, from + i * stride + half * kWidth / 2, 16);
      std::memcpy(&bottom, from + (i + 4) * stride + half * kWidth / 2, 16);
      in[i] = _mm256_set_m128(bottom, top);
    }
    __m256 a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
    __m256 c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
    __m256* out = result.rows + 4 * half;
    out[0] = _mm256_shuffle_ps(a, b, 0x44);
    out[1] = _mm256_shuffle_ps(a, b, 0xee);
    out[2] = _mm256_shuffle_ps(c, d, 0x44);
    out[3] = _mm256_shuffle_ps(c, d, 0xee);
  }
  return result;
}

// One panel, from its rows. `rows` may count those of later panels too.
inline void pack_panel(const Bf16* values, long rows, long inputs, uint32_t* to) {
  for (long input = 0; input < inputs; input += kPanel) {
    UNROLLED for (long top = 0; top < kPanel; top += 8) {
      Square pairs = transposed_square(values + top * inputs + input, inputs,
                                       rows - top, inputs - input);
      UNROLLED for (long i = 0; i < 8; i++) {
        std::memcpy(to + (input / 2 + i) * kPanel + top, &pairs.rows[i], 32);
      }
    }
  }
}

inline void pack_panel(const float* values, long rows, long inputs, uint32_t* to) {
  static thread_local Scratch scratch;
  Bf16* rounded = scratch.take<Bf16>(kPanel * inputs);
  each_vector(std::min(kPanel, rows) * inputs, [&](long i, long n) INLINE_LAMBDA {
    store(rounded + i, load(values + i, n), n);
  });
  pack_panel(rounded, rows, inputs, to);
}

template <typename T>
void pack_values(const T* values, long outputs, long inputs, Packed packed) {
  parallel_for(packed.panels, kPanel * inputs, [&](long panel) {
    const long top = panel * kPanel;
    pack_panel(values + top * inputs, outputs - top, inputs, packed.at(panel));
  });
}

// (matrix in bf16 or float32) -> packed
inline void pack(Call& call) {
  ffi::AnyBuffer matrix = call.operand();
  Packed packed = Packed::of(call.result());
  long outputs = matrix.dimensions()[0], inputs = matrix.dimensions()[1];
  if (matrix.element_type() == ffi::BF16) {
    pack_values(matrix.reinterpret_data<Bf16>(), outputs, inputs, packed);
  } else {
    pack_values(matrix.typed_data<float>(), outputs, inputs, packed);
  }
}

// (count, packed, ids) -> the matrix's rows at those ids
inline void lookup(Call& call) {
  long count = call.integer();
  Packed packed = Packed::of(call.operand());
  const int32_t* ids = call.integers();
  Rows y = call.result_rows(count);
  parallel_for(count, 4 * y.width, [&](long row) {
    for (long i = 0; i < y.width; i++) {
      uint32_t bits = uint32_t{packed.entry(ids[row], i)} << 16;
      std::memcpy(y[row] + i, &bits, sizeof bits);
    }
  });
}

// A packed 16 x 16 block is 8 x 8 cells of 2 x 2 values. This transposes the
// cells, four by four, and the values within each.
INLINE void transpose_block(const uint32_t* from, uint32_t* to) {
  const __m256i swap_middle = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15));
  UNROLLED for (long quarter = 0; quarter < 4; quarter++) {
    long down = quarter / 2, across = quarter % 2;
    __m256i cells[4];
    UNROLLED for (long i = 0; i < 4; i++) {
      std::memcpy(&cells[i], from + (4 * down + i) * kPanel + 8 * across, 32);
      cells[i] = _mm256_shuffle_epi8(cells[i], swap_middle);
    }
    __m256i even_top = _mm256_unpacklo_epi64(cells[0], cells[1]);
    __m256i odd_top = _mm256_unpackhi_epi64(cells[0], cells[1]);
    __m256i even_bottom = _mm256_unpacklo_epi64(cells[2], cells[3]);
    __m256i odd_bottom = _mm256_unpackhi_epi64(cells[2], cells[3]);
    cells[0] = _mm256_permute2x128_si256(even_top, even_bottom, 0x20);
    cells[1] = _mm256_permute2x128_si256(odd_top, odd_bottom, 0x20);
    cells[2] = _mm256_permute2x128_si256(even_top, even_bottom, 0x31);
    cells[3] = _mm256_permute2x128_si256(odd_top, odd_bottom, 0x31);
    UNROLLED for (long i = 0; i < 4; i++) {
      std::memcpy(to + (4 * across + i) * kPanel + 8 * down, &cells[i], 32);
    }
  }
}

// Room for the transpose of `count` panels of a matrix.
inline Packed transposed_shape(const Packed& matrix, long count, Scratch& scratch) {
  return {scratch.take<uint32_t>(count * matrix.pairs * kPanel),
          matrix.pairs / (kPanel / 2), count * (kPanel / 2)};
}

// Makes a matrix's `panel` the `place`th part of each of a transpose's panels.
inline void transpose_panel(const Packed& matrix, long panel, const Packed& to, long place) {
  constexpr long kPairs = kPanel / 2;
  for (long block = 0; block < to.panels; block++) {
    transpose_block(matrix.at(panel, block * kPairs), to.at(block, place * kPairs));
  }
}

// Of a small matrix, on the calling thread.
inline Packed transposed(const Packed& matrix, Scratch& scratch) {
  const Packed result = transposed_shape(matrix, matrix.panels, scratch);
  for (long panel = 0; panel < matrix.panels; panel++) {
    transpose_panel(matrix, panel, result, panel);
  }
  return result;
}

}  // namespace cohort
