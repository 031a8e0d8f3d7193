// What a kernel reads and writes: XLA's buffers, and scratch space of its own.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "threads.h"
#include "xla/ffi/api/ffi.h"

namespace cohort {

namespace ffi = xla::ffi;

// Row-major.
template <typename T>
struct Matrix {
  T* data;
  long width;
  T* operator[](long row) const { return data + row * width; }
};
using Rows = Matrix<float>;

// The operands and results of one custom call. Shapes are the caller's to get
// right: lib/engine/primitives/native.ts is the only one.
class Call {
 public:
  Call(ffi::RemainingArgs operands, ffi::RemainingRets results)
      : operands_(operands), results_(results) {}

  bool has_more() const { return next_operand_ < operands_.size(); }

  // Each of these takes the next operand or result.
  ffi::AnyBuffer operand() {
    return *operands_.get<ffi::AnyBuffer>(next_operand_++);
  }
  ffi::AnyBuffer result() {
    return **results_.get<ffi::AnyBuffer>(next_result_++);
  }
  template <typename T = float>
  Matrix<T> rows() {
    return as_rows<T>(operand());
  }
  const int32_t* integers() { return operand().typed_data<int32_t>(); }
  long integer() { return *integers(); }
  float scalar() { return *operand().typed_data<float>(); }

  // A result of which the kernel writes `count` rows. Padding rows become 0.
  template <typename T = float>
  Matrix<T> result_rows(long count) {
    ffi::AnyBuffer buffer = result();
    Matrix<T> rows = as_rows<T>(buffer);
    parallel_for(buffer.dimensions()[0] - count, rows.width / 4 + 1, [&](long i) {
      std::fill_n(rows[count + i], rows.width, T{});
    });
    return rows;
  }

  // A vector counts as a column.
  template <typename T = float>
  static Matrix<T> as_rows(ffi::AnyBuffer buffer) {
    auto shape = buffer.dimensions();
    return {buffer.reinterpret_data<T>(), shape.size() > 1 ? shape[1] : 1};
  }

 private:
  ffi::RemainingArgs operands_;
  ffi::RemainingRets results_;
  size_t next_operand_ = 0;
  size_t next_result_ = 0;
};

// Aligned memory that is kept between calls. Its contents are not.
class Scratch {
 public:
  template <typename T>
  T* take(long count) {
    long bytes = round_up(count * sizeof(T), 64);
    if (bytes > bytes_) {
      std::free(data_);
      data_ = std::aligned_alloc(64, bytes);
      bytes_ = bytes;
      if (data_ == nullptr) {
        std::fprintf(stderr, "Out of memory: %ld bytes of scratch\n", bytes);
        std::abort();
      }
    }
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  long bytes_ = 0;
};

}  // namespace cohort
