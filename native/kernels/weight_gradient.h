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
template <typename T>
Packed packed_columns(Matrix<T> x, long count, Scratch& scratch) {
  const long panels = ceil_div(x.width, kPanel), pairs = ceil_div(count, 2);
  Packed result{scratch.take<uint32_t>(panels * pairs * kPanel), panels, pairs};
  parallel_for(panels, kPanel * count, [&](long panel) {
    for (long row = 0; row < count; row += 2) {
      UNROLLED for (long lane = 0; lane < kPanel; lane += kLanes) {
        const long column = panel * kPanel + lane, n = std::max(0L, x.width - column);
        Floats even = load(x[row] + column, n);
        Floats odd = row + 1 < count ? load(x[row + 1] + column, n) : Floats{};
        Words words = paired(even, odd);
        std::memcpy(result.at(panel, row / 2) + lane, &words, sizeof words);
      }
    }
  });
  return result;
}

// The first `columns` columns of `count` rows of dy, each as a row.
template <typename T>
Operands column_operands(Matrix<T> dy, long columns, long count, Scratch& scratch) {
  const long stride = round_up(count, 32) + 16;
  Operands result{scratch.take<Operand>(round_up(columns, kLanes) * stride), stride};
  parallel_for(ceil_div(columns, kLanes), kLanes * count, [&](long strip) {
    const long column = strip * kLanes;
    for (long row = 0; row < count; row += kLanes) {
      Words square[kLanes] = {};
      for (long i = 0; i < std::min(kLanes, count - row); i++) {
        square[i] = Words(load(dy[row + i] + column, columns - column));
      }
      transpose(square);
      UNROLLED for (long i = 0; i < kLanes; i++) {
        store(result.data + (column + i) * stride + row, Floats(square[i]));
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
  const Activations dy = call.activations(), x = call.activations();
  const Rows total = Call::as_rows(call.result());
  const long blocks = ceil_div(count, kBlockRows);
  for (long block = 0; block < blocks; block++) {
    const long first = count * block / blocks;
    const long rows = count * (block + 1) / blocks - first;
    Term term;
    x.visit([&](auto all) {
      term.weights = packed_columns(decltype(all){all[first], x.width}, rows, x_scratch);
    });
    for (long output = 0; output < dy.width; output += kSlabOutputs) {
      const long outputs = std::min(kSlabOutputs, dy.width - output);
      dy.visit([&](auto all) {
        const decltype(all) from{all[first] + output, dy.width};
        term.x = column_operands(from, outputs, rows, dy_scratch);
      });
      const Rows to{total[output], total.width};
      multiply({{term}, Activations::of(to), to}, outputs);
    }
  }
}

}  // namespace cohort
