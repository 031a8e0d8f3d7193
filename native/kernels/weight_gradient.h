// The gradient of a linear map's own matrix, added to a float32 total in place:
//
//   total += dyᵀ x
//
// It is the forward product with other parts: a block of x's rows is packed to bf16
// as if xᵀ were the weights, and dyᵀ takes the place of the activations.
#pragma once

#include "product.h"

namespace cohort {

// xᵀ, for `count` rows of x.
inline Packed packed_columns(Rows x, long count, Scratch& scratch) {
  const long panels = ceil_div(x.width, kPanel), pairs = ceil_div(count, 2);
  Packed result{scratch.take<uint32_t>(panels * pairs * kPanel), panels, pairs};
  parallel_for(panels, kPanel * count, [&](long panel) {
    for (long row = 0; row < count; row += 2) {
      UNROLLED for (long lane = 0; lane < kPanel; lane += kLanes) {
        const long column = panel * kPanel + lane, n = x.width - column;
        Floats even = load(x[row] + column, n);
        Floats odd = row + 1 < count ? load(x[row + 1] + column, n) : Floats{};
        Words words = round_to_bf16(Words(even)) | round_to_bf16(Words(odd)) << 16;
        std::memcpy(result.at(panel, row / 2) + lane, &words, sizeof words);
      }
    }
  });
  return result;
}

// The first `columns` columns of `count` rows of dy, each as a row.
inline Operands column_operands(Rows dy, long columns, long count,
                                Scratch& scratch) {
  const long stride = round_up(count, 32) + 16;
  Operands result{scratch.take<Operand>(round_up(columns, 16) * stride), stride};
  // Sixteen columns are a cache line of dy.
  parallel_for(ceil_div(columns, 16), 16 * count, [&](long strip) {
    for (long row = 0; row < count; row += 8) {
      for (long column = 16 * strip; column < std::min(columns, 16 * strip + 16);
           column += 8) {
        Square square = transposed_square(dy[row] + column, dy.width, count - row,
                                          columns - column);
        UNROLLED for (long i = 0; i < 8; i++) {
          Floats values{};
          std::memcpy(&values, &square.rows[i], 32);
          store(result.data + (column + i) * stride + row, values, 8);
        }
      }
    }
  });
  return result;
}

// (count, dy, x, total) -> total + dyᵀ x, in place
inline void add_weight_gradient(Call& call) {
  // Blocks and slabs keep the scratch small, even for the output head.
  constexpr long kBlockRows = 640, kSlabOutputs = 1536;
  static Scratch x_scratch, dy_scratch;
  const long count = call.integer();
  Rows dy = call.rows(), x = call.rows(), total = Call::as_rows(call.result());
  const long blocks = ceil_div(count, kBlockRows);
  for (long block = 0; block < blocks; block++) {
    const long first = count * block / blocks;
    const long rows = count * (block + 1) / blocks - first;
    Packed columns = packed_columns({x[first], x.width}, rows, x_scratch);
    for (long output = 0; output < dy.width; output += kSlabOutputs) {
      const long outputs = std::min(kSlabOutputs, dy.width - output);
      Rows from{dy[first] + output, dy.width}, to{total[output], total.width};
      Term term{column_operands(from, outputs, rows, dy_scratch), columns};
      multiply({{term}, to, to}, outputs);
    }
  }
}

}  // namespace cohort
