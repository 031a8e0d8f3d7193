// The vector type that the kernels are written in. The library is compiled once
// for each instruction set: 16 lanes with AVX-512 BF16, 8 with AVX2.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#define INLINE inline __attribute__((always_inline))
#define INLINE_LAMBDA __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

namespace cohort {

#ifdef __AVX512BF16__
constexpr long kLanes = 16;
#else
constexpr long kLanes = 8;
#endif

typedef float Floats __attribute__((vector_size(4 * kLanes)));
typedef uint32_t Words __attribute__((vector_size(4 * kLanes)));
using Bf16 = uint16_t;
typedef Bf16 Halves __attribute__((vector_size(2 * kLanes)));

constexpr long ceil_div(long a, long b) { return (a + b - 1) / b; }
constexpr long round_up(long a, long b) { return ceil_div(a, b) * b; }

#ifdef __AVX512BF16__
INLINE Floats splat(float x) { return _mm512_set1_ps(x); }
INLINE Floats sqrt(Floats x) { return _mm512_sqrt_ps(x); }
INLINE Floats fma(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
#else
INLINE Floats splat(float x) { return _mm256_set1_ps(x); }
INLINE Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
INLINE Floats fma(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
#endif

// sum += a b, in place. A tile of sums leaves no register free, and with `fma` the
// compiler moves them between registers until it has to spill them.
INLINE void accumulate(Floats& sum, Floats a, Floats b) {
  Floats held = sum;  // Naming an array's element would keep it in memory.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(held) : "v"(a), "v"(b));
  sum = held;
}

#ifdef __AVX512BF16__
// The same for words of two bf16 values each, whose two products are both added.
INLINE void accumulate(Floats& sum, Words a, Words b) {
  Floats held = sum;
  asm volatile("vdpbf16ps %2, %1, %0" : "+v"(held) : "v"(a), "v"(b));
  sum = held;
}
#endif

// Reads `count` values; the remaining lanes hold `fill`.
INLINE Floats load(const float* from, long count = kLanes, float fill = 0) {
  Floats values;
  if (count >= kLanes) {
    std::memcpy(&values, from, sizeof values);
    return values;
  }
  float lanes[kLanes];
  for (long i = 0; i < kLanes; i++) lanes[i] = i < count ? from[i] : fill;
  std::memcpy(&values, lanes, sizeof values);
  return values;
}

INLINE void store(float* to, Floats values, long count = kLanes) {
  if (count >= kLanes) {
    std::memcpy(to, &values, sizeof values);
    return;
  }
  float lanes[kLanes];
  std::memcpy(lanes, &values, sizeof values);
  for (long i = 0; i < count; i++) to[i] = lanes[i];
}

INLINE Words load_words(const void* from) {
  Words words;
  std::memcpy(&words, from, sizeof words);
  return words;
}

INLINE Words splat_word(const void* from) {
  uint32_t word;
  std::memcpy(&word, from, sizeof word);
  return Words{} + word;
}

// Into L2. GCC drops a function that only prefetches, unless it is written so.
INLINE void prefetch(const void* line) {
  asm volatile("prefetcht1 (%0)" : : "r"(line));
}

// Transposes a square of words.
INLINE void transpose(Words (&rows)[kLanes]) {
#ifdef __AVX512BF16__
  const Words lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  UNROLLED for (uint32_t level = 0; level < 4; level++) {
    const uint32_t size = 1 << level;
    const Words upper = (lane & size) != 0 ? lane - size + 16 : lane;
    UNROLLED for (uint32_t i = 0; i < 16; i++) {
      if (i & size) continue;
      const __m512i a = __m512i(rows[i]), b = __m512i(rows[i + size]);
      rows[i] = Words(_mm512_permutex2var_epi32(a, __m512i(upper), b));
      rows[i + size] = Words(_mm512_permutex2var_epi32(a, __m512i(upper + size), b));
    }
  }
#else
  __m256 twos[8], fours[8];
  UNROLLED for (int i = 0; i < 8; i += 2) {
    twos[i] = _mm256_unpacklo_ps(__m256(rows[i]), __m256(rows[i + 1]));
    twos[i + 1] = _mm256_unpackhi_ps(__m256(rows[i]), __m256(rows[i + 1]));
  }
  UNROLLED for (int i = 0; i < 8; i += 2) {
    const int from = i / 4 * 4 + i / 2 % 2;
    fours[i] = _mm256_shuffle_ps(twos[from], twos[from + 2], 0x44);
    fours[i + 1] = _mm256_shuffle_ps(twos[from], twos[from + 2], 0xee);
  }
  UNROLLED for (int i = 0; i < 4; i++) {
    rows[i] = Words(_mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20));
    rows[i + 4] = Words(_mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31));
  }
#endif
}

// Calls body(start, count) over [0, length), a vector at a time.
template <typename Body>
INLINE void each_vector(long length, Body body) {
  long i = 0;
  for (; i + kLanes <= length; i += kLanes) body(i, kLanes);
  if (i < length) body(i, length - i);
}

// Calls body with `n`, from 1 to Max, as a compile-time constant.
template <int Max, typename Body>
INLINE void with_constant(long n, Body body) {
  if (n >= Max) return body(std::integral_constant<int, Max>());
  if constexpr (Max > 1) with_constant<Max - 1>(n, body);
}

// A word holds two bf16 values, and each widens to float32 in one instruction.
INLINE Floats low_halves(Words pairs) { return Floats(pairs << 16); }
INLINE Floats high_halves(Words pairs) { return Floats(pairs & 0xffff0000); }
INLINE Floats widen(Words pairs, int half) {
  return half == 0 ? low_halves(pairs) : high_halves(pairs);
}

// Rounds float32 bits to the nearest bf16, ties to even. NaN stays NaN.
template <typename Bits>
INLINE Bits round_to_bf16(Bits bits) {
  Bits rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return (bits & 0x7fffffff) > 0x7f800000 ? (bits >> 16 | 0x40) : rounded;
}

// The inverse of low_halves and high_halves, rounding.
INLINE Words paired(Floats low, Floats high) {
#ifdef __AVX512BF16__
  const Words lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return Words(_mm512_permutexvar_epi16(__m512i(lane | (lane + 16) << 16),
                                        __m512i(_mm512_cvtne2ps_pbh(high, low))));
#else
  return round_to_bf16(Words(low)) | round_to_bf16(Words(high)) << 16;
#endif
}

INLINE Floats load(const Bf16* from, long count = kLanes) {
  Halves halves{};
  std::memcpy(&halves, from, count >= kLanes ? sizeof halves : 2 * count);
  return Floats(__builtin_convertvector(halves, Words) << 16);
}

INLINE void store(Bf16* to, Floats values, long count = kLanes) {
#ifdef __AVX512BF16__
  auto halves = _mm512_cvtneps_pbh(values);
#else
  auto halves = __builtin_convertvector(round_to_bf16(Words(values)), Halves);
#endif
  std::memcpy(to, &halves, count >= kLanes ? sizeof halves : 2 * count);
}

INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }

INLINE float largest_lane(Floats values) {
  float largest = values[0];
  UNROLLED for (long i = 1; i < kLanes; i++) {
    largest = std::max(largest, values[i]);
  }
  return largest;
}

INLINE __m256 fold_to_eight(Floats values) {
#ifdef __AVX512BF16__
  return _mm512_castps512_ps256(values) + _mm512_extractf32x8_ps(values, 1);
#else
  return values;
#endif
}

// The sum of the lanes of each of four vectors.
INLINE __m128 sum_lanes(Floats a, Floats b, Floats c, Floats d) {
  __m256 w = fold_to_eight(a), x = fold_to_eight(b);
  __m256 y = fold_to_eight(c), z = fold_to_eight(d);
  __m256 wx = _mm256_unpacklo_ps(w, x) + _mm256_unpackhi_ps(w, x);
  __m256 yz = _mm256_unpacklo_ps(y, z) + _mm256_unpackhi_ps(y, z);
  __m256 all = _mm256_shuffle_ps(wx, yz, 0x44) + _mm256_shuffle_ps(wx, yz, 0xee);
  return _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
}

INLINE float sum_lanes(Floats values) {
  __m256 eight = fold_to_eight(values);
  __m128 four = _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1);
  return (four[0] + four[2]) + (four[1] + four[3]);
}

// e^x = 2^n e^r with |r| <= ln(2) / 2, to within about 2e-7 relative. It is 0
// below -87 and stops growing at 88.
INLINE Floats exp(Floats x) {
  Floats clamped = x > 88.0f ? splat(88.0f) : x;
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const Floats rounder = splat(12582912.0f);
  Floats shifted = fma(clamped, splat(1.44269504f), rounder);
  Floats n = shifted - rounder;
  Floats r = fma(n, splat(-0.693145752f), clamped);
  r = fma(n, splat(-1.42860677e-6f), r);
  Floats series = splat(1.0f / 720);
  for (float term : {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) {
    series = fma(series, r, splat(term));
  }
  Floats power = Floats((Words(shifted) + 127) << 23);
  return x < -87.0f ? Floats{} : series * power;
}

INLINE float largest(const float* values, long length) {
  Floats best = splat(-__builtin_inff());
  each_vector(length, [&](long i, long n) INLINE_LAMBDA {
    best = max(best, load(values + i, n, -__builtin_inff()));
  });
  return largest_lane(best);
}

INLINE float dot(const float* a, const float* b, long length) {
  Floats sum{};
  each_vector(length, [&](long i, long n) INLINE_LAMBDA {
    sum = fma(load(a + i, n), load(b + i, n), sum);
  });
  return sum_lanes(sum);
}

}  // namespace cohort
