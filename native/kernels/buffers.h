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

// A matrix that is kept in float32 or, if only our kernels read it, in bf16.
struct Activations {
  void* data;
  long width;
  bool narrow;

  static Activations of(ffi::AnyBuffer buffer) {
    return {buffer.untyped_data(), buffer.dimensions()[1],
            buffer.element_type() == ffi::BF16};
  }
  static Activations of(Rows rows) { return {rows.data, rows.width, false}; }
  template <typename T>
  Matrix<T> like(Matrix<T>) const {
    return {static_cast<T*>(data), width};
  }
  // Calls body with the Matrix that it is.
  template <typename Body>
  INLINE void visit(Body body) const {
    if (narrow) return body(Matrix<Bf16>{static_cast<Bf16*>(data), width});
    body(Rows{static_cast<float*>(data), width});
  }
};

// The operands and results of one custom call. Shapes are the caller's to get
// right: lib/engine/primitives has the only callers.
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
  Activations activations() { return Activations::of(operand()); }
  const int32_t* integers() { return operand().typed_data<int32_t>(); }
  long integer() { return *integers(); }
  const float* floats() { return operand().typed_data<float>(); }
  float scalar() { return *floats(); }

  // A result of which the kernel writes `count` rows. Padding rows become 0, since
  // XLA's own operations may sum over them.
  template <typename T = float>
  Matrix<T> result_rows(long count) {
    return as_rows<T>(padded(result(), count));
  }
  Activations result_activations(long count) {
    return Activations::of(padded(result(), count));
  }
  // In bf16 it goes to a kernel, and no gradient sums over it. So its padding stays
  // as it is.
  Activations forward_result(long count) {
    const ffi::AnyBuffer buffer = result();
    const bool narrow = buffer.element_type() == ffi::BF16;
    return Activations::of(narrow ? buffer : padded(buffer, count));
  }

  // A vector counts as a column.
  template <typename T = float>
  static Matrix<T> as_rows(ffi::AnyBuffer buffer) {
    auto shape = buffer.dimensions();
    return {buffer.reinterpret_data<T>(), shape.size() > 1 ? shape[1] : 1};
  }

 private:
  static ffi::AnyBuffer padded(ffi::AnyBuffer buffer, long count) {
    const long rows = buffer.dimensions()[0], bytes = buffer.size_bytes() / rows;
    char* first = static_cast<char*>(buffer.untyped_data()) + count * bytes;
    parallel_for(rows - count, bytes / 16 + 1,
                 [&](long row) { std::memset(first + row * bytes, 0, bytes); });
    return buffer;
  }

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
