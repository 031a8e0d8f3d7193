// From logits to tokens and log-probs. The sampler's kernel and the learner's use
// one Softmax, so they give a token the same log-prob to the last bit.
#pragma once

#include <cmath>

#include "buffers.h"

namespace cohort {

// softmax(logits / temperature) over one row.
class Softmax {
 public:
  // Calls on_block(total so far) after each block of kBlock tokens.
  template <typename OnBlock>
  Softmax(const float* logits, long vocab, float temperature, OnBlock on_block)
      : logits_(logits),
        vocab_(vocab),
        scale_(1 / temperature),
        top_(largest(logits, vocab)) {
    for (long first = 0; first < vocab; first += kBlock) {
      Floats total{}, moment{};
      each_vector(std::min(kBlock, vocab - first),
                  [&](long i, long n) INLINE_LAMBDA {
                    Floats z = shifted(first + i, n), weight = exp(z);
                    total += weight;
                    moment = fma(weight, z, moment);
                  });
      total_ += sum_lanes(total);
      moment_ += sum_lanes(moment);
      on_block(total_);
    }
  }
  Softmax(const float* logits, long vocab, float temperature)
      : Softmax(logits, vocab, temperature, [](double) {}) {}

  static constexpr long kBlock = 512;

  // (logits - their maximum) / temperature; far below zero past the row's end.
  INLINE Floats shifted(long first, long count) const {
    return max(splat(-1e30f),
               (load(logits_ + first, count, -INFINITY) - top_) * scale_);
  }
  float log_total() const { return std::log(total_); }
  float logprob(long token) const { return shifted(token, 1)[0] - log_total(); }
  float entropy() const { return std::log(total_) - moment_ / total_; }
  double total() const { return total_; }
  long likeliest() const {
    return std::find(logits_, logits_ + vocab_ - 1, top_) - logits_;
  }

 private:
  const float* logits_;
  long vocab_;
  float scale_, top_;
  double total_ = 0, moment_ = 0;
};

// (count, targets, temperature, logits) -> log-probs, entropies
inline void logprobs(Call& call) {
  long count = call.integer();
  const int32_t* targets = call.integers();
  float temperature = call.scalar();
  Rows logits = call.rows();
  Rows logprob = call.result_rows(count), entropy = call.result_rows(count);
  parallel_for(count, logits.width, [&](long row) {
    Softmax softmax(logits[row], logits.width, temperature);
    *logprob[row] = softmax.logprob(targets[row]);
    *entropy[row] = softmax.entropy();
  });
}

// (count, targets, temperature, log-probs, entropies, the gradients of both, logits)
//   -> d logits, in place
inline void logprobs_backward(Call& call) {
  long count = call.integer();
  const int32_t* targets = call.integers();
  float scale = 1 / call.scalar();
  Rows logprob = call.rows(), entropy = call.rows();
  Rows d_logprob = call.rows(), d_entropy = call.rows();
  Rows logits = call.rows(), dx = call.result_rows(count);
  parallel_for(count, logits.width, [&](long row) {
    // Each probability follows from the target's, with no second sum.
    const float target = logits[row][targets[row]], known = *logprob[row];
    const float slope = *d_logprob[row] * scale;
    // d entropy / d logit is -p (log p + entropy) / temperature.
    const float spread = *d_entropy[row] * scale, centre = *entropy[row];
    each_vector(logits.width, [&](long i, long n) INLINE_LAMBDA {
      Floats log_p = (load(logits[row] + i, n) - target) * scale + known;
      store(dx[row] + i, exp(log_p) * (-slope - spread * (log_p + centre)), n);
    });
    dx[row][targets[row]] =
        -std::expm1(known) * slope - std::exp(known) * spread * (known + centre);
  });
}

}  // namespace cohort
