// The backward pass of linear maps of one input:
//
//   d thin = dy B,   dB = dyᵀ thin,   dA = d thinᵀ x,   dx = Σ dy W + d thin A
#pragma once

#include "linear.h"
#include "outer_product.h"

namespace cohort {

// A [rank, width] gradient, which each part of the rows sums on its own.
class PartialSums {
 public:
  PartialSums() = default;
  PartialSums(long parts, long rank, long width, Scratch& scratch)
      : parts_(parts),
        rank_(rank),
        stride_(round_up(width, kOuterStrip) + 16),
        data_(scratch.take<float>(parts * rank * stride_)) {}

  Rows operator[](long part) const { return {data_ + part * rank_ * stride_, stride_}; }
  void clear(long part) const { std::fill_n((*this)[part].data, rank_ * stride_, 0.0f); }

  // Adds the other parts to the first, in their order.
  Rows total() const {
    for (long part = 1; part < parts_; part++) {
      const float* from = (*this)[part].data;
      for (long i = 0; i < rank_ * stride_; i++) data_[i] += from[i];
    }
    return (*this)[0];
  }

 private:
  long parts_ = 0, rank_ = 0, stride_ = 0;
  float* data_ = nullptr;
};

class AdapterGradient {
 public:
  // (A, B, thin) -> dA, dB
  AdapterGradient(Call& call, const Input& x, const Input& dy, long count, long parts,
                  long map)
      : x_(x), dy_(dy) {
    static Scratch scratch[kMostMaps][5];
    Scratch* own = scratch[map];
    a_ = transposed(Packed::of(call.operand()), own[0]);
    const Packed b = transposed(Packed::of(call.operand()), own[1]);
    thin_ = call.rows();
    da_ = Call::as_rows(call.result());
    db_ = Call::as_rows(call.result());
    const long rank = thin_.width;
    d_thin_ = {own[2].take<float>(count * rank), rank};
    d_thin_product_ = {{{dy.operands, b}}, Activations::of(d_thin_)};
    d_thin_input_ = Input(Activations::of(d_thin_), count, thin_scratch[map]);
    da_sums_ = {parts, rank, x.width(), own[3]};
    db_sums_ = {parts, rank, dy.width(), own[4]};
  }

  void begin(long part) const {
    da_sums_.clear(part);
    db_sums_.clear(part);
  }

  void add_rows(long part, long first, long last) const {
    multiply_rows(d_thin_product_, first, last);
    d_thin_input_.prepare(first, last);
    add_outer_product(thin_, dy_, first, last, db_sums_[part]);
    add_outer_product(d_thin_, x_, first, last, da_sums_[part]);
  }

  void write_da() const {
    const Rows sums = da_sums_.total();
    for (long r = 0; r < thin_.width; r++) std::copy_n(sums[r], da_.width, da_[r]);
  }
  void write_db() const {
    const Rows sums = db_sums_.total();
    for (long i = 0; i < dy_.width(); i++) {
      for (long r = 0; r < thin_.width; r++) db_[i][r] = sums[r][i];
    }
  }

  // Of dx.
  Term term() const { return {d_thin_input_.operands, a_}; }

 private:
  const Input &x_, &dy_;
  Packed a_;
  Rows thin_, d_thin_, da_, db_;
  Product d_thin_product_;
  Input d_thin_input_;
  PartialSums da_sums_, db_sums_;
};

// Adds Σ dy W to `product`, and runs it. Each W is transposed a slab at a time, so
// the scratch stays small even for the output head.
inline void multiply_transposed(Product product, const Input* dy, const Weights* weights,
                                long maps, long count) {
  constexpr long kSlabPanels = 96;
  static Scratch scratch[kMostMaps];
  for (long first = 0;; first += kSlabPanels) {
    // A slab is a range of one matrix's panels.
    struct {
      const Weights* of;
      long panels;
    } slabs[kMostMaps];
    long terms = 0, panels = 0;
    for (long i = 0; i < maps; i++) {
      const long left = std::min(kSlabPanels, weights[i].packed.panels - first);
      if (left <= 0) continue;
      product.terms[terms] = {{dy[i].operands.data + first * kPanel, dy[i].operands.stride},
                              transposed_shape(weights[i].packed, left, scratch[terms])};
      slabs[terms++] = {&weights[i], left};
      panels += left;
    }
    if (terms == 0) return;
    parallel_for(panels, weights[0].packed.pairs * kPanel, [&](long panel) {
      long term = 0;
      for (; panel >= slabs[term].panels; term++) panel -= slabs[term].panels;
      transpose_panel(slabs[term].of->view(first + panel), first + panel,
                      product.terms[term].weights, panel);
    });
    multiply(product, count);
    product = {{}, product.y, product.y.like(Rows{})};
  }
}

// (count, x, then for each map: dy, W, adapted, [A, B, thin]) -> dx, [dA, dB] of each
inline void linear_backward(Call& call) {
  constexpr long kBlockRows = 48;
  static Scratch x_scratch;
  const long count = call.integer(), blocks = ceil_div(count, kBlockRows);
  const long parts = std::min(blocks, thread_count());
  const Input x(call.activations(), count, x_scratch);
  Product product{{}, Activations::of(call.result_rows(count))};
  Input dy[kMostMaps];
  Weights weights[kMostMaps];
  std::vector<AdapterGradient> adapters;
  long maps = 0;
  for (; call.has_more(); maps++) {
    dy[maps] = Input(call.activations(), count, wide_scratch[maps]);
    weights[maps].take(call, dy[maps].width(), product.y.width);
    if (!call.integer()) continue;
    adapters.emplace_back(call, x, dy[maps], count, parts, maps);
    product.terms[kMostMaps + maps] = adapters.back().term();
  }

  parallel_tasks(parts, [&](long part) {
    for (const auto& adapter : adapters) adapter.begin(part);
    const long end = count * (part + 1) / parts;
    for (long first = count * part / parts; first < end; first += kBlockRows) {
      const long last = std::min(end, first + kBlockRows);
      for (long i = 0; i < maps; i++) dy[i].prepare(first, last);
      if (!adapters.empty()) x.prepare(first, last);
      for (const auto& adapter : adapters) adapter.add_rows(part, first, last);
    }
  });
  parallel_tasks(2 * adapters.size(), [&](long task) {
    task % 2 ? adapters[task / 2].write_db() : adapters[task / 2].write_da();
  });
  multiply_transposed(product, dy, weights, maps, count);
}

}  // namespace cohort
