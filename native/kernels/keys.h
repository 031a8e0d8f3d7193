// One KV head's keys and values, and the two loops over them that attention is
// made of. A query reads only the slots on its own path, in order of position.
#pragma once

#include "buffers.h"

namespace cohort {

// Heads are padded with zeros to whole chunks of two vectors. In bf16 a chunk is
// one vector of words, with the first vector in the low halves.
constexpr long kChunk = 2 * kLanes;
constexpr long padded_head(long head_dim) { return round_up(head_dim, 32); }

// The query heads that share a KV head are taken up to this many at a time.
constexpr int kHeadsAtOnce = 4;

struct Chunk {
  Floats first, second;
};

INLINE Chunk load_chunk(const float* from) {
  return {load(from), load(from + kLanes)};
}
INLINE Chunk load_chunk(const Bf16* from) {
  Words pairs = load_words(from);
  return {low_halves(pairs), high_halves(pairs)};
}
INLINE void store_chunk(float* to, Chunk chunk) {
  store(to, chunk.first);
  store(to + kLanes, chunk.second);
}
INLINE void store_chunk(Bf16* to, Chunk chunk) {
  Words pairs = round_to_bf16(Words(chunk.first)) |
                round_to_bf16(Words(chunk.second)) << 16;
  std::memcpy(to, &pairs, sizeof pairs);
}

template <typename T>
INLINE void store_head(T* to, const float* from, long head_dim, float scale = 1) {
  for (long i = 0; i < padded_head(head_dim); i += kChunk) {
    store_chunk(to + i, {load(from + i, head_dim - i) * scale,
                         load(from + i + kLanes, head_dim - i - kLanes) * scale});
  }
}

// The keys, or the values, that one query can see. A slot holds a key and then a
// value, each `width` long.
template <typename T>
struct Path {
  T* base;
  long width;
  const int32_t* slots;
  long length;

  T* operator[](long i) const { return base + slots[i] * 2 * width; }
  Path values() const { return {base + width, width, slots, length}; }
};

// dots[h][i] = queries[h] · path[i]. Writes up to three entries past the end.
template <int H, typename T>
void dot_with_path(Rows queries, Path<T> path, Rows dots) {
  constexpr long kAhead = 8;
  for (long i = 0; i < path.length; i += 4) {
    const T* keys[4];
    UNROLLED for (int k = 0; k < 4; k++) {
      keys[k] = path[std::min(i + k, path.length - 1)];
      const T* later = path[std::min(i + k + kAhead, path.length - 1)];
      for (long at = 0; at < 2 * path.width; at += 64 / sizeof(T)) {
        _mm_prefetch(later + at, _MM_HINT_T0);
      }
    }
    Floats sums[H][4] = {};
    for (long at = 0; at < path.width; at += kChunk) {
      UNROLLED for (int k = 0; k < 4; k++) {
        Chunk key = load_chunk(keys[k] + at);
        UNROLLED for (int h = 0; h < H; h++) {
          Chunk query = load_chunk(queries[h] + at);
          sums[h][k] = fma(query.second, key.second,
                           fma(query.first, key.first, sums[h][k]));
        }
      }
    }
    UNROLLED for (int h = 0; h < H; h++) {
      _mm_storeu_ps(dots[h] + i,
                    sum_lanes(sums[h][0], sums[h][1], sums[h][2], sums[h][3]));
    }
  }
}

// Calls body(start, chunks) over a head, with as many chunks as registers allow.
template <int MaxChunks, typename Body>
INLINE void each_strip(long width, Body body) {
  for (long at = 0; at < width; at += MaxChunks * kChunk) {
    with_constant<MaxChunks>((width - at) / kChunk,
                             [&](auto chunks) { body(at, chunks); });
  }
}

// sums[h] = Σ weights[h][i] * path[i]
template <int H, typename T>
void weigh_path(Rows weights, Path<T> path, Rows sums) {
  each_strip<(kLanes == 16 || H < 4 ? 2 : 1)>(path.width, [&](long at, auto n) {
    constexpr int C = decltype(n)::value;
    Chunk totals[H][C] = {};
    for (long i = 0; i < path.length; i++) {
      const T* from = path[i] + at;
      UNROLLED for (int c = 0; c < C; c++) {
        Chunk value = load_chunk(from + c * kChunk);
        UNROLLED for (int h = 0; h < H; h++) {
          Floats weight = splat(weights[h][i]);
          totals[h][c] = {fma(weight, value.first, totals[h][c].first),
                          fma(weight, value.second, totals[h][c].second)};
        }
      }
    }
    UNROLLED for (int h = 0; h < H; h++) {
      UNROLLED for (int c = 0; c < C; c++) {
        store_chunk(sums[h] + at + c * kChunk, totals[h][c]);
      }
    }
  });
}

// path[i] += Σ weights[h][i] * vectors[h]: the transpose of weigh_path.
template <int H>
void spread_over_path(Rows weights, Rows vectors, Path<float> path) {
  each_strip<(kLanes == 16 ? 2 : 1)>(path.width, [&](long at, auto n) {
    constexpr int C = decltype(n)::value;
    Chunk parts[H][C];
    UNROLLED for (int h = 0; h < H; h++) {
      UNROLLED for (int c = 0; c < C; c++) {
        parts[h][c] = load_chunk(vectors[h] + at + c * kChunk);
      }
    }
    const Path<float> targets = path;
    const Rows factors = weights;
    for (long i = 0; i < targets.length; i++) {
      float* to = targets[i] + at;
      Floats weight[H];
      UNROLLED for (int h = 0; h < H; h++) weight[h] = splat(factors[h][i]);
      UNROLLED for (int c = 0; c < C; c++) {
        Chunk sum = load_chunk(to + c * kChunk);
        UNROLLED for (int h = 0; h < H; h++) {
          sum = {fma(weight[h], parts[h][c].first, sum.first),
                 fma(weight[h], parts[h][c].second, sum.second)};
        }
        store_chunk(to + c * kChunk, sum);
      }
    }
  });
}

}  // namespace cohort
