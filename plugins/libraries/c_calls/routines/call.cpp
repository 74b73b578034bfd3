// The routine "c_call", which puts a call together with libffi.

#include "call.hpp"

#include <ffi.h>

#include <array>
#include <cstring>

#include <triode/runtime.hpp>

namespace {
using namespace triode::runtime;

/// By the number of the element type.
const std::array ffi_types{&ffi_type_uint8,  &ffi_type_sint8, &ffi_type_sint16, &ffi_type_sint32,
                           &ffi_type_sint64, &ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint32,
                           &ffi_type_uint64, &ffi_type_float, &ffi_type_double};

class Frame {
 public:
  /// `operands` start after any address.
  Frame(std::string_view letters, Operands operands) {
    unsigned count = 0;
    for (; count < letters.size() && letters[count] != '='; ++count) {
      pointers_[count] = const_cast<void*>(operands[count].data);
      const bool by_value = letters[count] == 'v';
      types_[count] = by_value ? ffi_types.at(operands[count].dtype) : &ffi_type_pointer;
      values_[count] = by_value ? pointers_[count] : &pointers_[count];
    }
    result_ = letters.ends_with('=') ? &operands.back() : nullptr;
    ffi_prep_cif(&signature_, FFI_DEFAULT_ABI, count,
                 result_ ? ffi_types.at(result_->dtype) : &ffi_type_void, types_.data());
  }

  void call(void (*function)()) {
    // A narrow integer comes back as a whole register, of which the low bytes are first.
    ffi_arg returned = 0;
    ffi_call(&signature_, function, &returned, values_.data());
    if (result_) std::memcpy(const_cast<void*>(result_->data), &returned, signature_.rtype->size);
  }

 private:
  std::array<ffi_type*, triode_most_c_arguments> types_;
  std::array<void*, triode_most_c_arguments> pointers_, values_;
  const triode_value* result_;
  ffi_cif signature_;
};

void call_c(std::string_view text, Operands operands) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos)
    return Frame(text, operands.subspan(1)).call(*static_cast<void (*const*)()>(operands[0].data));
  Frame frame(text.substr(0, space), operands);
  const auto run = [](void (*routine)(), void* own) { static_cast<Frame*>(own)->call(routine); };
  if (triode_with_lapack(&text[space + 1], run, &frame) == 0)
    throw Failure{"RuntimeError", "this needs LAPACK, and OpenBLAS cannot be loaded"};
}

}  // namespace

TRIODE_ROUTINE(triode_c_call, call_c)
