// Causal attention over a KV cache (sampling) and over a prefix tree (learning).
//
// Both cut their rows into chains, in which each row is the next one's parent. A
// chain's queries all read the last row's path, so its work is two matrix products.
// Every sum runs in order of position, and what a query may not see weighs exactly
// 0. So a token's output is the same to the last bit in any chain, cache or tree.
#pragma once

#include <cmath>
#include <vector>

#include "key_panels.h"

namespace cohort {

// The operands that every attention kernel starts with:
// (count, head_dim, q, k, v, positions)
struct Attention {
  long count, head_dim;
  Rows q, k, v;
  const int32_t* positions;
  // The most positions that a row sees.
  long longest = 0;

  explicit Attention(Call& call)
      : count(call.integer()),
        head_dim(call.integer()),
        q(call.rows()),
        k(call.rows()),
        v(call.rows()),
        positions(call.integers()) {
    for (long row = 0; row < count; row++) {
      longest = std::max<long>(longest, positions[row] + 1);
    }
  }

  long kv_heads() const { return k.width / head_dim; }
  long group() const { return q.width / k.width; }
  long width() const { return padded_head(head_dim); }
  float scale() const { return 1 / std::sqrt(float(head_dim)); }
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

// Rows [first, last).
struct Chain {
  long first, last;
};

// `follows(row)` says that its parent is the row before it.
template <typename Follows>
std::vector<Chain> find_chains(const Attention& a, Follows follows) {
  // The scores of this many queries stay in L2 beside the keys.
  constexpr long kQueries = 48;
  const long longest = ceil_div(kQueries, a.group());
  std::vector<Chain> chains;
  for (long row = 0; row < a.count; row++) {
    if (row > 0 && row - chains.back().first < longest &&
        a.positions[row] == a.positions[row - 1] + 1 && follows(row)) {
      chains.back().last++;
    } else {
      chains.push_back({row, row + 1});
    }
  }
  return chains;
}

// A chain's queries for one KV head: each row's heads in turn.
class Queries {
 public:
  const long count;

  Queries(const Attention& a, Chain chain, long kv_head)
      : count((chain.last - chain.first) * a.group()),
        a_(a),
        first_(chain.first),
        group_(a.group()),
        kv_head_(kv_head) {}

  // How many positions a query sees.
  long length(long query) const { return a_.positions[row(query)] + 1; }

  // Their heads of `from`, which is shaped like q, each padded.
  template <typename T>
  Matrix<T> gather(Rows from, Scratch& scratch, float scale = 1) const {
    Matrix<T> heads{scratch.take<T>(count * a_.width()), a_.width()};
    for (long i = 0; i < count; i++) {
      store_head(heads[i], head(from, i), a_.head_dim, scale);
    }
    return heads;
  }

  // The reverse, with each head multiplied by scale(query).
  template <typename T, typename Scale>
  void scatter(Rows heads, Matrix<T> to, Scale scale) const {
    for (long i = 0; i < count; i++) {
      T* target = head(to, i);
      each_vector(a_.head_dim, [&](long at, long n) INLINE_LAMBDA {
        store(target + at, load(heads[i] + at) * scale(i), n);
      });
    }
  }

 private:
  long row(long query) const { return first_ + query / group_; }
  template <typename T>
  T* head(Matrix<T> rows, long query) const {
    return rows[row(query)] + (kv_head_ * group_ + query % group_) * a_.head_dim;
  }

  const Attention& a_;
  const long first_, group_, kv_head_;
};

// Turns the first `length` scores into e^(scale (score - the largest)), and the
// rest, up to `padded`, into zeros. Returns what makes them sum to 1.
inline float exponentiate(float* scores, long length, long padded, float scale) {
  std::fill(scores + length, scores + padded, -INFINITY);
  const float top = largest(scores, padded);
  Floats total{};
  for (long i = 0; i < padded; i += kLanes) {
    const Floats weights = exp((load(scores + i) - top) * scale);
    store(scores + i, weights);
    total += weights;
  }
  return 1 / sum_lanes(total);
}

// A chain's softmax: query i's probabilities are weights[i] times shares[i].
struct Probabilities {
  Rows weights;
  float* shares;
};

// In this thread's scratch.
template <typename T>
Probabilities find_probabilities(const Attention& a, const Queries& queries,
                                 const KeyPanels<T>& keys) {
  static thread_local Scratch heads, scores, shares;
  const auto q = queries.gather<typename KeyPanels<T>::Query>(a.q, heads);
  const Probabilities p{keys.dot(q, queries.count, scores),
                        shares.take<float>(queries.count)};
  for (long i = 0; i < queries.count; i++) {
    p.shares[i] = exponentiate(p.weights[i], queries.length(i), keys.padded(), a.scale());
  }
  return p;
}

// `new_reader()` gives a function from a row to the slots on its path. Each one
// is asked for rows in rising order.
template <typename T, typename NewReader>
void attend(const Attention& a, Cache<T> cache, const std::vector<Chain>& chains,
            Activations y, NewReader new_reader) {
  // Each part lays its first path out anew, so few rows make few parts.
  const long count = chains.size(), threads = thread_count();
  const long parts = std::min(count, threads * std::clamp(a.count / 64, 1L, 4L));
  parallel_tasks(a.kv_heads() * parts, [&](long task) {
    static thread_local Scratch panel_scratch, sum_scratch;
    const long kv_head = task % a.kv_heads(), part = task / a.kv_heads();
    auto path_of = new_reader();
    KeyPanels<T> panels(panel_scratch, a.width(), a.longest);
    for (long i = count * part / parts; i < count * (part + 1) / parts; i++) {
      const long tip = chains[i].last - 1;
      const Path<T> keys = cache.keys(kv_head, path_of(tip), a.positions[tip] + 1);
      panels.follow(keys);
      const Queries queries(a, chains[i], kv_head);
      const Probabilities p = find_probabilities(a, queries, panels);
      const Rows sums{sum_scratch.take<float>(queries.count * a.width()), a.width()};
      weigh_path(p.weights, queries.count, keys.values(), sums);
      y.visit([&](auto rows) {
        queries.scatter(sums, rows, [&](long query) { return p.shares[query]; });
      });
    }
  });
}

// (attention's operands, paths [rows, longest], cache) -> y, the cache in place
template <typename T>
void attend_cache(Call& call) {
  Attention a(call);
  const Matrix<int32_t> paths = call.rows<int32_t>();
  const Activations y = call.forward_result(a.count);
  ffi::AnyBuffer buffer = call.result();
  Cache<T> cache{buffer.reinterpret_data<T>(), buffer.dimensions()[1], a.width()};
  const auto slot_of = [&](long row) { return paths[row][a.positions[row]]; };
  write_cache(a, cache, slot_of);
  const auto chains = find_chains(a, [&](long row) {
    return paths[row][a.positions[row] - 1] == slot_of(row - 1);
  });
  attend(a, cache, chains, y, [&] { return [&](long row) { return paths[row]; }; });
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

inline std::vector<Chain> tree_chains(const Attention& a) {
  return find_chains(a, [](long) { return true; });
}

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
  attend(a, tree_cache<T>(a), tree_chains(a), call.forward_result(a.count),
         [&] { return TreeReader(a); });
}

}  // namespace cohort
