// Lets the stock tfjs-node binding register compiled programs. Set-up builds the
// binding's own source with two of TensorFlow's functions renamed to these.

#undef TFE_OpSetAttrString
#undef TF_NewTensor

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "tensor_ids.h"
#include "tensorflow/c/eager/c_api.h"

// One that fails to register is reported here, and its first call then throws.
static void register_function(TFE_Op* op, const std::string& hex) {
  auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); i++) {
    bytes[i] = static_cast<char>(digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]));
  }
  TF_Status* status = TF_NewStatus();
  TFE_ContextAddFunctionDef(TFE_OpGetContext(op, status), bytes.data(),
                            bytes.size(), status);
  if (TF_GetCode(status) != TF_OK) {
    std::fprintf(stderr, "%s\n", TF_Message(status));
  }
  TF_DeleteStatus(status);
}

// The binding passes only text, so these arrive under reserved attribute names: a
// FunctionDef in hexadecimal, and from a test, a new value for the ids' counter.
extern "C" void cohort_set_attr_string(TFE_Op* op, const char* name,
                                       const void* value, size_t length) {
  std::string text(static_cast<const char*>(value), length);
  if (std::strcmp(name, "_cohort_function") == 0) {
    register_function(op, text);
  } else if (std::strcmp(name, "_cohort_tensor_counter") == 0) {
    cohort_tensor_counter = std::strtoul(text.c_str(), nullptr, 10);
  } else {
    TFE_OpSetAttrString(op, name, value, length);
  }
}

// TensorFlow would borrow an array that happens to be aligned, and may then
// release it on one of its own threads, which N-API forbids. So always copy.
extern "C" TF_Tensor* cohort_new_tensor(TF_DataType type, const int64_t* shape,
                                        int rank, void* data, size_t bytes,
                                        void (*release)(void*, size_t, void*),
                                        void* owner) {
  TF_Tensor* tensor = TF_AllocateTensor(type, shape, rank, bytes);
  if (bytes > 0) std::memcpy(TF_TensorData(tensor), data, bytes);
  release(data, bytes, owner);
  return tensor;
}
