// Top-k, top-p and min-p. Each keeps the tokens from some logit up, so one pass
// collects the few that could be kept, and only those are ranked.
#pragma once

#include <numeric>
#include <queue>
#include <vector>

#include "softmax.h"

namespace cohort {

struct Filters {
  long top_k = 0;
  float top_p = 1, min_p = 0;
  bool any() const { return top_k > 0 || top_p < 1 || min_p > 0; }
};

struct Candidate {
  int32_t id;
  float shifted, weight;
};
using Candidates = std::vector<Candidate>;

// One bit for each lane that is at least `floor`.
INLINE unsigned lanes_from(Floats values, float floor) {
#ifdef __AVX512BF16__
  return _mm512_cmp_ps_mask(values, splat(floor), _CMP_GE_OQ);
#else
  return _mm256_movemask_ps(_mm256_cmp_ps(values, splat(floor), _CMP_GE_OQ));
#endif
}

template <typename Iterator>
double weight_of(Iterator first, Iterator last) {
  return std::accumulate(first, last, 0.0, [](double total, const Candidate& c) {
    return total + c.weight;
  });
}

inline void drop_below(Candidates& candidates, float floor) {
  auto low = [&](const Candidate& c) { return c.shifted < floor; };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), low),
                   candidates.end());
}

// The tokens from `floor` up, in order. Unless k is 0, the floor rises to the k-th.
inline Candidates collect(const Softmax& softmax, long vocab, float floor, long k) {
  Candidates found;
  std::priority_queue<float, std::vector<float>, std::greater<float>> top;
  for (long i = 0; i < vocab; i += kLanes) {
    Floats z = softmax.shifted(i, vocab - i);
    unsigned lanes = lanes_from(z, floor);
    if (lanes == 0) continue;
    Floats weights = exp(z);
    for (; lanes != 0; lanes &= lanes - 1) {
      long lane = __builtin_ctz(lanes);
      found.push_back({int32_t(i + lane), z[lane], weights[lane]});
      if (k == 0) continue;
      top.push(z[lane]);
      if (long(top.size()) > k) top.pop();
      if (long(top.size()) == k) floor = top.top();
    }
  }
  drop_below(found, floor);
  return found;
}

// Going down from the likeliest, the logit at which the weights reach `wanted`.
// Each selection halves the range, so all of them together take linear time.
inline float floor_of_weight(Candidates candidates, double wanted) {
  auto first = candidates.begin(), last = candidates.end();
  while (last - first > 1) {
    auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last,
                     [](auto& a, auto& b) { return a.shifted > b.shifted; });
    double upper = weight_of(first, middle);
    if (upper >= wanted) {
      last = middle;
    } else {
      wanted -= upper;
      first = middle;
    }
  }
  return first->shifted;
}

// In order of id. Tokens that tie are kept or dropped together. It is empty only
// if the logits are not finite.
inline Candidates kept_tokens(const Softmax& softmax, long vocab, Filters filters) {
  constexpr float kNoWeight = -87;
  const auto [top_k, top_p, min_p] = filters;
  const float min_p_floor = std::max(kNoWeight, std::log(min_p));
  // All the tokens under this one together weigh less than top-p leaves out.
  const float top_p_floor = std::log((1 - top_p) * softmax.total() / vocab);
  // Top-p takes its share of all that top-k keeps, so none of those may be missed.
  const float floor = top_k > 0
                          ? kNoWeight
                          : std::min(0.0f, std::max(min_p_floor, top_p_floor));
  Candidates kept = collect(softmax, vocab, floor, top_k);
  if (top_p < 1 && !kept.empty()) {
    double total = top_k > 0 ? weight_of(kept.begin(), kept.end()) : softmax.total();
    drop_below(kept, floor_of_weight(kept, top_p * total));
  }
  drop_below(kept, min_p_floor);
  return kept;
}

}  // namespace cohort
