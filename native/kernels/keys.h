// One KV head's keys and values, and sums over them. A query reads only the slots
// on its own path, in order of position.
#pragma once

#include "buffers.h"

namespace cohort {

// Heads are padded with zeros to whole chunks of two vectors. In bf16 a chunk is
// one vector of words, with the first vector in the low halves.
constexpr long kChunk = 2 * kLanes;
constexpr long padded_head(long head_dim) { return round_up(head_dim, 32); }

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
  Words pairs = paired(chunk.first, chunk.second);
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

// A tile of sums fills the registers: this many rows of this many chunks.
constexpr int kSumRows = 6, kSumChunks = kLanes / 8;

template <int R, int C, typename Factor, typename Vector, typename Done>
INLINE void sum_chunks(long top, long column, long terms, Factor factor,
                       Vector vector, Done done) {
  Floats sums[R][2 * C] = {};
  for (long i = 0; i < terms; i++) {
    Floats values[2 * C];
    UNROLLED for (int c = 0; c < C; c++) {
      const Chunk chunk = load_chunk(vector(i) + column + c * kChunk);
      values[2 * c] = chunk.first;
      values[2 * c + 1] = chunk.second;
    }
    UNROLLED for (int r = 0; r < R; r++) {
      const Floats weight = splat(factor(top + r, i));
      UNROLLED for (int v = 0; v < 2 * C; v++) accumulate(sums[r][v], weight, values[v]);
    }
  }
  UNROLLED for (int r = 0; r < R; r++) {
    UNROLLED for (int c = 0; c < C; c++) {
      done(top + r, column + c * kChunk, Chunk{sums[r][2 * c], sums[r][2 * c + 1]});
    }
  }
}

// For each of `count` rows, calls done(row, column, chunk) with the chunks of
// Σ factor(row, i) * vector(i), over i below `terms` and in that order.
template <typename Factor, typename Vector, typename Done>
INLINE void weighted_sums(long count, long terms, long width, Factor factor,
                          Vector vector, Done done) {
  for (long top = 0; top < count; top += kSumRows) {
    for (long column = 0; column < width; column += kSumChunks * kChunk) {
      with_constant<kSumRows>(count - top, [&](auto rows) {
        with_constant<kSumChunks>((width - column) / kChunk, [&](auto chunks) {
          sum_chunks<decltype(rows)::value, decltype(chunks)::value>(
              top, column, terms, factor, vector, done);
        });
      });
    }
  }
}

// sums[query] = Σ weights[query][i] * path[i]
template <typename T>
void weigh_path(Rows weights, long queries, Path<T> path, Rows sums) {
  weighted_sums(
      queries, path.length, path.width,
      [=](long query, long i) INLINE_LAMBDA { return weights[query][i]; },
      [=](long i) INLINE_LAMBDA { return path[i]; },
      [=](long query, long column, Chunk sum)
          INLINE_LAMBDA { store_chunk(sums[query] + column, sum); });
}

// path[i] += Σ weights[query][i] * vectors[query]: the transpose of weigh_path.
inline void spread_over_path(Rows weights, long queries, Rows vectors,
                             Path<float> path) {
  weighted_sums(
      path.length, queries, path.width,
      [=](long i, long query) INLINE_LAMBDA { return weights[query][i]; },
      [=](long query) INLINE_LAMBDA { return vectors[query]; },
      [=](long i, long column, Chunk sum) INLINE_LAMBDA {
        const Chunk total = load_chunk(path[i] + column);
        store_chunk(path[i] + column,
                    {total.first + sum.first, total.second + sum.second});
      });
}

}  // namespace cohort
