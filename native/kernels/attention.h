// Causal attention over a KV cache (sampling) and over a prefix tree (learning).
// The tree is written to a scratch cache and read by the same loop, so both give
// a token the same output to the last bit.
#pragma once

#include <cmath>
#include <vector>

#include "keys.h"

namespace cohort {

// The operands that every attention kernel starts with:
// (count, head_dim, q, k, v, positions)
struct Attention {
  long count, head_dim;
  Rows q, k, v;
  const int32_t* positions;

  explicit Attention(Call& call)
      : count(call.integer()),
        head_dim(call.integer()),
        q(call.rows()),
        k(call.rows()),
        v(call.rows()),
        positions(call.integers()) {}

  long kv_heads() const { return k.width / head_dim; }
  long group() const { return q.width / k.width; }
  long width() const { return padded_head(head_dim); }
  float scale() const { return 1 / std::sqrt(float(head_dim)); }

  // Calls body(column in q, heads) for the query heads that read one KV head.
  template <typename Body>
  void each_head_batch(long kv_head, Body body) const {
    for (long head = 0; head < group(); head += kHeadsAtOnce) {
      with_constant<kHeadsAtOnce>(group() - head, [&](auto heads) {
        body((kv_head * group() + head) * head_dim, heads);
      });
    }
  }
};

// [KV heads][slots][key, value]
template <typename T>
struct Cache {
  T* data;
  long slots, width;

  T* at(long kv_head, long slot = 0) const {
    return data + (kv_head * slots + slot) * 2 * width;
  }
  Path<T> keys(long kv_head, const int32_t* path, long length) const {
    return {at(kv_head), width, path, length};
  }
};

template <typename T, typename SlotOf>
void write_cache(const Attention& a, Cache<T> cache, SlotOf slot_of) {
  parallel_for(a.count, 2 * a.k.width, [&](long row) {
    for (long head = 0; head < a.kv_heads(); head++) {
      T* to = cache.at(head, slot_of(row));
      store_head(to, a.k[row] + head * a.head_dim, a.head_dim);
      store_head(to + cache.width, a.v[row] + head * a.head_dim, a.head_dim);
    }
  });
}

// One row's vectors, for H heads, in this thread's scratch.
template <int H>
struct Workspace {
  Rows queries, upstream, sums, probabilities, slopes;

  Workspace(long width, long length) {
    static thread_local Scratch scratch;
    long padded = round_up(length, kLanes);
    float* next = scratch.take<float>(H * (3 * width + 2 * padded));
    for (Rows* rows : {&queries, &upstream, &sums}) {
      *rows = {next, width};
      next += H * width;
    }
    probabilities = {next, padded};
    slopes = {next + H * padded, padded};
  }

  template <typename T>
  void find_probabilities(const Attention& a, const float* q, Path<T> keys) {
    for (int h = 0; h < H; h++) {
      store_head(queries[h], q + h * a.head_dim, a.head_dim, a.scale());
    }
    dot_with_path<H>(queries, keys, probabilities);
    const long padded = probabilities.width;
    for (int h = 0; h < H; h++) {
      float* p = probabilities[h];
      std::fill(p + keys.length, p + padded, -INFINITY);
      const float top = largest(p, padded);
      Floats total{};
      for (long i = 0; i < padded; i += kLanes) {
        Floats weights = exp(load(p + i) - top);
        store(p + i, weights);
        total += weights;
      }
      const float share = 1 / sum_lanes(total);
      for (long i = 0; i < padded; i += kLanes) store(p + i, load(p + i) * share);
    }
  }

  void write_sums(float* to, long head_dim, float scale) const {
    for (int h = 0; h < H; h++) {
      each_vector(head_dim, [&](long i, long n) INLINE_LAMBDA {
        store(to + h * head_dim + i, load(sums[h] + i) * scale, n);
      });
    }
  }
};

// `new_reader()` gives a function from a row to the slots on its path. Each one
// is asked for rows in rising order.
template <typename T, typename NewReader>
void attend(const Attention& a, Cache<T> cache, Rows y, NewReader new_reader) {
  const long blocks = std::min(a.count, 4 * thread_count());
  parallel_tasks(a.kv_heads() * blocks, [&](long task) {
    const long kv_head = task / blocks, block = task % blocks;
    auto path_of = new_reader();
    for (long row = a.count * block / blocks;
         row < a.count * (block + 1) / blocks; row++) {
      Path<T> keys = cache.keys(kv_head, path_of(row), a.positions[row] + 1);
      a.each_head_batch(kv_head, [&](long column, auto heads) {
        constexpr int H = decltype(heads)::value;
        Workspace<H> space(keys.width, keys.length);
        space.find_probabilities(a, a.q[row] + column, keys);
        weigh_path<H>(space.probabilities, keys.values(), space.sums);
        space.write_sums(y[row] + column, a.head_dim, 1);
      });
    }
  });
}

// (attention's operands, paths [rows, longest], cache) -> y, the cache in place
template <typename T>
void attend_cache(Call& call) {
  Attention a(call);
  ffi::AnyBuffer table = call.operand();
  Rows y = call.result_rows(a.count);
  ffi::AnyBuffer buffer = call.result();
  Cache<T> cache{buffer.reinterpret_data<T>(), buffer.dimensions()[1], a.width()};
  auto path_of = [paths = table.typed_data<int32_t>(),
                  longest = table.dimensions()[1]](long row) {
    return paths + row * longest;
  };
  write_cache(a, cache, [&](long row) { return path_of(row)[a.positions[row]]; });
  attend(a, cache, y, [&] { return path_of; });
}

// A tree's rows are in depth-first order, so a row's ancestor at each position is
// the latest row that had that position.
class TreeReader {
 public:
  explicit TreeReader(const Attention& a) : positions_(a.positions) {}

  const int32_t* operator()(long row) {
    for (; next_ <= row; next_++) {
      path_.resize(positions_[next_]);
      path_.push_back(next_);
    }
    return path_.data();
  }

 private:
  const int32_t* positions_;
  std::vector<int32_t> path_;
  long next_ = 0;
};

template <typename T>
Cache<T> tree_cache(const Attention& a) {
  static Scratch scratch;
  Cache<T> cache{scratch.take<T>(a.kv_heads() * a.count * 2 * a.width()), a.count,
                 a.width()};
  write_cache(a, cache, [](long row) { return row; });
  return cache;
}

// (attention's operands) -> y
template <typename T>
void attend_tree(Call& call) {
  Attention a(call);
  attend(a, tree_cache<T>(a), call.result_rows(a.count),
         [&] { return TreeReader(a); });
}

}  // namespace cohort
