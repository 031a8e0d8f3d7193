// Numbers the binding's tensors. Its own counter turns negative after 2^31 tensors,
// and TensorFlow.js frees no tensor with a negative id. Set-up has the binding call
// this in its place, which goes round to 0 and passes over the ids still in use.
#pragma once

#include <cstdint>

// Each of Node's threads has a binding of its own.
inline thread_local uint32_t cohort_tensor_counter = 0;

template <typename Handles>
int32_t cohort_tensor_id(const Handles& live) {
  for (;;) {
    int32_t id = cohort_tensor_counter++ & INT32_MAX;
    if (live.count(id) == 0) return id;
  }
}
