// Draws each reply's next token from its row of logits.
#pragma once

#include <vector>

#include "softmax.h"

namespace cohort {

// The first token at which the cumulative probability passes `uniform`.
inline long invert_cdf(const Softmax& softmax, const std::vector<double>& totals,
                       long vocab, double uniform) {
  double wanted = uniform * softmax.total();
  long block = std::upper_bound(totals.begin(), totals.end() - 1, wanted) -
               totals.begin();
  double total = block > 0 ? totals[block - 1] : 0;
  long first = block * Softmax::kBlock, token = first;
  for (long i = first; i < std::min(vocab, first + Softmax::kBlock);
       i += kLanes) {
    Floats weights = exp(softmax.shifted(i, vocab - i));
    for (long lane = 0; lane < kLanes; lane++) {
      if (!(weights[lane] > 0)) continue;
      token = i + lane;
      total += weights[lane];
      if (total > wanted) return token;
    }
  }
  return token;  // Rounding left the block a hair short.
}

// (count, logits, rows, uniforms, temperatures) -> ids, log-probs
inline void draw(Call& call) {
  long count = call.integer();
  Rows logits = call.rows();
  const int32_t* rows = call.integers();
  Rows uniforms = call.rows(), temperatures = call.rows();
  int32_t* ids = call.result_rows<int32_t>(count).data;
  Rows logprob = call.result_rows(count);
  parallel_for(count, logits.width, [&](long i) {
    const bool greedy = *temperatures[i] == 0;
    std::vector<double> totals;
    Softmax softmax(logits[rows[i]], logits.width, greedy ? 1 : *temperatures[i],
                    [&](double total) { totals.push_back(total); });
    ids[i] = greedy ? softmax.likeliest()
                    : invert_cdf(softmax, totals, logits.width, *uniforms[i]);
    *logprob[i] = softmax.logprob(ids[i]);
  });
}

}  // namespace cohort
