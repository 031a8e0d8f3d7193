// Draws each reply's next token from its row of logits.
#pragma once

#include <vector>

#include "draw_filters.h"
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

inline long invert_cdf(const Candidates& kept, double uniform) {
  double wanted = uniform * weight_of(kept.begin(), kept.end()), total = 0;
  for (const Candidate& candidate : kept) {
    if ((total += candidate.weight) > wanted) return candidate.id;
  }
  return kept.empty() ? 0 : kept.back().id;
}

// A row of logits at a temperature, of which 0 is greedy.
class Distribution {
 public:
  Distribution(const float* logits, long vocab, float temperature)
      : vocab_(vocab),
        greedy_(temperature == 0),
        softmax_(logits, vocab, greedy_ ? 1 : temperature,
                 [&](double total) { totals_.push_back(total); }) {}

  long draw(Filters filters, double uniform) const {
    if (greedy_) return softmax_.likeliest();
    return filters.any()
               ? invert_cdf(kept_tokens(softmax_, vocab_, filters), uniform)
               : invert_cdf(softmax_, totals_, vocab_, uniform);
  }
  float logprob(long token) const { return softmax_.logprob(token); }

 private:
  long vocab_;
  bool greedy_;
  std::vector<double> totals_;
  Softmax softmax_;
};

// A copy of the row, which the thread keeps until its next.
inline const float* penalised(const float* logits, long vocab, float penalty,
                              const int32_t* seen, long count) {
  thread_local std::vector<float> row;
  row.assign(logits, logits + vocab);
  for (long i = 0; i < count; i++) {
    float logit = logits[seen[i]];
    row[seen[i]] = logit < 0 ? logit * penalty : logit / penalty;
  }
  return row.data();
}

// (count, logits, rows, uniforms, temperatures, top-k, top-p, min-p, penalties,
// seen ids) -> ids, log-probs before filters and penalties
inline void draw(Call& call) {
  long count = call.integer();
  Rows logits = call.rows();
  const int32_t* rows = call.integers();
  Rows uniforms = call.rows(), temperatures = call.rows();
  Rows top_k = call.rows(), top_p = call.rows(), min_p = call.rows();
  Rows penalties = call.rows();
  Matrix<int32_t> seen = call.rows<int32_t>();
  int32_t* ids = call.result_rows<int32_t>(count).data;
  Rows logprob = call.result_rows(count);
  const long vocab = logits.width;
  parallel_for(count, vocab, [&](long i) {
    const Filters filters{*top_k[i] < vocab ? long(*top_k[i]) : 0, *top_p[i],
                          *min_p[i]};
    const Distribution policy(logits[rows[i]], vocab, *temperatures[i]);
    if (*penalties[i] == 1) {
      ids[i] = policy.draw(filters, *uniforms[i]);
    } else {
      const float* row =
          penalised(logits[rows[i]], vocab, *penalties[i], seen[i], seen.width);
      ids[i] = Distribution(row, vocab, *temperatures[i]).draw(filters, *uniforms[i]);
    }
    *logprob[i] = policy.logprob(ids[i]);
  });
}

}  // namespace cohort
