// The backward pass of attention over a prefix tree. It finds the probabilities
// again, so nothing that grows with the square of the length is ever stored.
#pragma once

#include <numeric>

#include "attention.h"

namespace cohort {

template <int H, typename T>
void backward_heads(const Attention& a, const float* q, const float* dy,
                    Path<T> keys, float* dq, Path<float> d_keys) {
  Workspace<H> space(keys.width, keys.length);
  space.find_probabilities(a, q, keys);
  for (int h = 0; h < H; h++) {
    store_head(space.upstream[h], dy + h * a.head_dim, a.head_dim);
  }
  dot_with_path<H>(space.upstream, keys.values(), space.slopes);
  const long padded = space.slopes.width;
  for (int h = 0; h < H; h++) {
    float *p = space.probabilities[h], *slope = space.slopes[h];
    std::fill(slope + keys.length, slope + padded, 0.0f);
    const float mean = dot(p, slope, padded);
    for (long i = 0; i < padded; i += kLanes) {
      store(slope + i, load(p + i) * (load(slope + i) - mean));
    }
  }
  weigh_path<H>(space.slopes, keys, space.sums);
  space.write_sums(dq, a.head_dim, a.scale());
  spread_over_path<H>(space.slopes, space.queries, d_keys);
  spread_over_path<H>(space.probabilities, space.upstream, d_keys.values());
}

// (attention's operands, dy) -> dq, dk, dv
template <typename T>
void attend_tree_backward(Call& call) {
  Attention a(call);
  Rows dy = call.rows(), dq = call.result_rows(a.count);
  Rows dk = call.result_rows(a.count), dv = call.result_rows(a.count);
  Cache<T> cache = tree_cache<T>(a);

  // Many rows add to one key's gradient. So each KV head's rows are dealt out to
  // enough shares to keep the threads even, and a share sums on its own.
  constexpr long kDealtRows = 16;
  static Scratch scratch;
  const long threads = thread_count();
  const long shares = std::min({threads / std::gcd(threads, a.kv_heads()),
                                ceil_div(2 * threads, a.kv_heads()),
                                ceil_div(a.count, kDealtRows)});
  const long tasks = a.kv_heads() * shares, size = a.count * 2 * a.width();
  Cache<float> sums{scratch.take<float>(tasks * size), a.count, a.width()};

  parallel_tasks(tasks, [&](long task) {
    const long kv_head = task / shares;
    std::fill_n(sums.at(task), size, 0.0f);
    TreeReader path_of(a);
    for (long row = 0; row < a.count; row++) {
      if (row / kDealtRows % shares != task % shares) continue;
      const int32_t* path = path_of(row);
      const long length = a.positions[row] + 1;
      a.each_head_batch(kv_head, [&](long column, auto heads) {
        backward_heads<decltype(heads)::value>(
            a, a.q[row] + column, dy[row] + column,
            cache.keys(kv_head, path, length), dq[row] + column,
            sums.keys(task, path, length));
      });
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
