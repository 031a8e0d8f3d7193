// Registers the CPU kernels with XLA, under names that carry the instruction set:
// a compiled program calls `cohort_avx2_linear`, for one.
//
// A kernel's first operand is the number of real rows. The rest of a batch is
// padding, which is never computed. Each kernel's meaning is its twin in
// lib/engine/primitives/portable.ts.

#include <string>

#include "adamw.h"
#include "attention_backward.h"
#include "draw.h"
#include "linear_backward.h"
#include "rowwise.h"
#include "softmax.h"
#include "weight_gradient.h"

namespace xla::ffi {
__attribute__((visibility("default"))) const XLA_FFI_Api* GetXlaFfiApi();
}

namespace cohort {
namespace {

// Every kernel takes all the threads and shares the scratch space.
std::mutex one_at_a_time;

using Kernel = void (*)(Call&);

#if defined(__AMX_BF16__)
const std::string kPrefix = "cohort_amx_";
#elif defined(__AVX512BF16__)
const std::string kPrefix = "cohort_avx512_";
#else
const std::string kPrefix = "cohort_avx2_";
#endif

ffi::Error run(Kernel kernel, Call call) {
#ifdef __AMX_BF16__
  if (!may_use_amx()) {
    return ffi::Error::Internal(
        "This system does not let a process use AMX. Set engine.kernels to avx512.");
  }
#endif
  std::lock_guard<std::mutex> lock(one_at_a_time);
  FlushDenormals flush;
  kernel(call);
  return ffi::Error::Success();
}

ffi::Ffi* new_handler(Kernel kernel) {
  return ffi::Ffi::Bind()
      .RemainingArgs()
      .RemainingRets()
      .To([kernel](ffi::RemainingArgs operands, ffi::RemainingRets results) {
        return run(kernel, Call(operands, results));
      })
      .release();
}

template <Kernel kernel>
void add(const std::string& name) {
  static ffi::Ffi* handler = new_handler(kernel);
  XLA_FFI_Handler* entry = [](XLA_FFI_CallFrame* frame) {
    return handler->Call(frame);
  };
  ffi::Ffi::RegisterStaticHandler(ffi::GetXlaFfiApi(), kPrefix + name, "Host",
                                  entry);
}

void add_all() {
  add<pack>("pack");
  add<expand_nf4>("expand_nf4");
  add<lookup>("lookup");
  add<linear>("linear");
  add<linear_backward>("linear_backward");
  add<add_weight_gradient>("add_weight_gradient");
  add<norm>("norm");
  add<norm_backward>("norm_backward");
  add<norm_weight_gradient>("norm_weight_gradient");
  add<rotate>("rotate");
  add<swiglu>("swiglu");
  add<swiglu_backward>("swiglu_backward");
  add<attend_cache<Bf16>>("attend_cache_bf16");
  add<attend_cache<float>>("attend_cache_f32");
  add<attend_tree<Bf16>>("attend_tree_bf16");
  add<attend_tree<float>>("attend_tree_f32");
  add<attend_tree_backward<Bf16>>("attend_tree_backward_bf16");
  add<attend_tree_backward<float>>("attend_tree_backward_f32");
  add<logprobs>("logprobs");
  add<logprobs_backward>("logprobs_backward");
  add<draw>("draw");
  add<sum_of_squares>("sum_of_squares");
  add<adamw>("adamw");
}

}  // namespace
}  // namespace cohort

// Node loads the library as an add-on that exports nothing.
extern "C" __attribute__((visibility("default"))) void* napi_register_module_v1(
    void*, void* exports) {
  static std::once_flag once;
  std::call_once(once, cohort::add_all);
  return exports;
}
