// The backward pass of attention over a prefix tree. It finds the probabilities
// again, so nothing that grows with the square of the length is ever stored.
#pragma once

#include <numeric>

#include "attention.h"

namespace cohort {

// One thread's way along a KV head's chains.
template <typename T>
class ChainGradients {
 public:
  ChainGradients(const Attention& a, Rows dy, Rows dq)
      : a_(a),
        dy_(dy),
        dq_(dq),
        keys_(key_scratch_, a.width(), a.longest),
        values_(value_scratch_, a.width(), a.longest) {}

  // Writes the queries' rows of dq, and adds to the gradients on their path.
  void add(const Queries& queries, Path<T> path, Path<float> d_path) {
    keys_.follow(path);
    values_.follow(path.values());
    const Probabilities p = find_probabilities(a_, queries, keys_);
    const Rows slopes = values_.dot(
        queries.gather<typename KeyPanels<T>::Query>(dy_, head_scratch_),
        queries.count, slope_scratch_);
    for (long i = 0; i < queries.count; i++) {
      through_softmax(p.weights[i], p.shares[i], slopes[i], keys_.padded());
    }
    const Rows sums{head_scratch_.take<float>(queries.count * path.width), path.width};
    weigh_path(slopes, queries.count, path, sums);
    queries.scatter(sums, dq_, [scale = a_.scale()](long) { return scale; });
    spread_over_path(slopes, queries.count,
                     queries.gather<float>(a_.q, head_scratch_, a_.scale()), d_path);
    spread_over_path(p.weights, queries.count,
                     queries.gather<float>(dy_, head_scratch_), d_path.values());
  }

 private:
  // Weights become probabilities, and the slopes by those become slopes by scores.
  static void through_softmax(float* weights, float share, float* slopes, long count) {
    const float mean = dot(weights, slopes, count) * share;
    for (long i = 0; i < count; i += kLanes) {
      const Floats p = load(weights + i) * share;
      store(weights + i, p);
      store(slopes + i, p * (load(slopes + i) - mean));
    }
  }

  static inline thread_local Scratch key_scratch_, value_scratch_, head_scratch_,
      slope_scratch_;
  const Attention& a_;
  const Rows dy_, dq_;
  KeyPanels<T> keys_, values_;
};

// (attention's operands, dy) -> dq, dk, dv
template <typename T>
void attend_tree_backward(Call& call) {
  Attention a(call);
  Rows dy = call.rows(), dq = call.result_rows(a.count);
  Rows dk = call.result_rows(a.count), dv = call.result_rows(a.count);
  Cache<T> cache = tree_cache<T>(a);

  // Many rows add to one key's gradient. So each KV head's chains are dealt out to
  // enough shares to keep the threads even, and a share sums on its own.
  const std::vector<Chain> chains = tree_chains(a);
  static Scratch scratch;
  const long threads = thread_count();
  const long shares = std::min({threads / std::gcd(threads, a.kv_heads()),
                                ceil_div(2 * threads, a.kv_heads()),
                                long(chains.size())});
  const long tasks = a.kv_heads() * shares, size = a.count * 2 * a.width();
  Cache<float> sums{scratch.take<float>(tasks * size), a.count, a.width()};

  parallel_tasks(tasks, [&](long task) {
    const long kv_head = task / shares;
    std::fill_n(sums.at(task), size, 0.0f);
    TreeReader path_of(a);
    ChainGradients<T> gradients(a, dy, dq);
    for (size_t i = task % shares; i < chains.size(); i += shares) {
      const long tip = chains[i].last - 1, length = a.positions[tip] + 1;
      const int32_t* path = path_of(tip);
      gradients.add(Queries(a, chains[i], kv_head), cache.keys(kv_head, path, length),
                    sums.keys(task, path, length));
    }
  });

  parallel_for(a.count, 2 * a.k.width * shares, [&](long row) {
    for (long head = 0; head < a.kv_heads(); head++) {
      each_vector(a.head_dim, [&](long i, long n) INLINE_LAMBDA {
        Floats key{}, value{};
        for (long share = 0; share < shares; share++) {
          const float* sum = sums.at(head * shares + share, row) + i;
          key += load(sum);
          value += load(sum + sums.width);
        }
        store(dk[row] + head * a.head_dim + i, key, n);
        store(dv[row] + head * a.head_dim + i, value, n);
      });
    }
  });
}

}  // namespace cohort
