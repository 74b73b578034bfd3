// DLPack's capsules, versioned and not. The structs are those of its ABI, version 1.

#include "bindings.hpp"

#ifdef TRIODE_CUDA

#include <triode/cuda_array.hpp>

#include "../device.hpp"
#include "../results.hpp"
#include "../values.hpp"

namespace triode::python {
namespace {

constexpr std::int32_t cuda_device = 2;
constexpr std::int32_t managed_device = 13;
constexpr std::uint64_t read_only = 1;
constexpr std::uint64_t is_copied = 2;

struct DlTensor {
  void* data;
  std::int32_t device_type, device_id;
  std::int32_t rank;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Unversioned {
  static constexpr auto name = "dltensor";
  static constexpr auto used = "used_dltensor";

  DlTensor tensor;
  void* context;
  void (*deleter)(Unversioned*);
};

struct Versioned {
  static constexpr auto name = "dltensor_versioned";
  static constexpr auto used = "used_dltensor_versioned";

  std::uint32_t major = 1, minor = 0;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  DlTensor tensor;
};

std::uint8_t code_of(DType dtype) {
  if (dtype == DType::b8) return 6;
  return is_complex(dtype) ? 5 : is_float(dtype) ? 2 : is_unsigned(dtype) ? 1 : 0;
}

/// A consumer with a stream of its own may release the memory while work on it is queued there.
void wait_for_consumer() noexcept {
  try {
    without_gil(cuda::synchronize);
  } catch (const Error&) {
    // The device has failed, and so will whatever next uses the memory.
  }
}

template <class Managed>
Ref capsule_of(PyObject* window, bool copied, bool other_stream) {
  struct Holder {
    Managed managed;
    Tensor array;
    Ref owner;
    bool other_stream;
  };
  auto holder =
      std::make_unique<Holder>(Holder{{}, tensor_of(window), Ref::borrow(window), other_stream});
  Tensor& array = holder->array;
  Managed& managed = holder->managed;
  managed.tensor = {array.size() == 0 ? nullptr : array.data,
                    cuda_device,
                    cuda::device().ordinal,
                    array.rank(),
                    code_of(array.dtype),
                    static_cast<std::uint8_t>(8 * size_of(array.dtype)),
                    1,
                    array.shape.data(),
                    array.strides.data(),
                    0};
  if constexpr (std::is_same_v<Managed, Versioned>)
    managed.flags =
        (PyArray_ISWRITEABLE(as_array(window)) ? 0 : read_only) | (copied ? is_copied : 0);
  managed.context = holder.get();
  // The consumer may call it on any thread, and even after the interpreter has gone.
  managed.deleter = [](Managed* self) {
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    if (static_cast<Holder*>(self->context)->other_stream) wait_for_consumer();
    delete static_cast<Holder*>(self->context);
    PyGILState_Release(state);
  };
  Ref capsule = Ref::own(PyCapsule_New(&managed, Managed::name, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::name) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
    unused->deleter(unused);
  }));
  static_cast<void>(holder.release());
  return capsule;
}

Tensor tensor_in(const DlTensor& given) {
  if (given.device_type != cuda_device && given.device_type != managed_device)
    throw Error("BufferError", {{}, "this tensor does not lie on a CUDA device"});
  for (int k = 0; k < arithmetic_dtype_count; ++k) {
    const auto dtype = static_cast<DType>(k);
    if (code_of(dtype) != given.code || 8 * size_of(dtype) != given.bits || given.lanes != 1)
      continue;
    Tensor tensor{dtype,
                  static_cast<char*>(given.data) + given.byte_offset,
                  {given.shape, given.shape + given.rank},
                  std::vector<std::int64_t>(given.rank),
                  nullptr,
                  device_place};
    std::int64_t dense = 1;
    for (int axis = given.rank - 1; axis >= 0; dense *= given.shape[axis--])
      tensor.strides[axis] = given.strides != nullptr ? given.strides[axis] : dense;
    if (tensor.size() > 0) cuda::check_reachable(tensor.data);
    return tensor;
  }
  throw Error("TypeError", {{},
                            format("a device array cannot hold DLPack's type {} of {} bits",
                                   static_cast<int>(given.code), static_cast<int>(given.bits))});
}

template <class Managed>
Ref window_in(PyObject* capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::name));
  if (managed == nullptr) throw PythonError();
  bool writeable = true;
  if constexpr (std::is_same_v<Managed, Versioned>) {
    if (managed->major != 1) throw Error("BufferError", {{}, "this DLPack version is unknown"});
    writeable = (managed->flags & read_only) == 0;
  }
  Tensor tensor = tensor_in(managed->tensor);
  if (PyCapsule_SetName(capsule, Managed::used) < 0) throw PythonError();
  tensor.owner.reset(managed, [](Managed* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  Ref window = owning_window(tensor);
  if (!writeable) PyArray_CLEARFLAGS(as_array(window.get()), NPY_ARRAY_WRITEABLE);
  return window;
}

}  // namespace

Ref to_dlpack(Given given) {
  const auto make = is_true(given[1]) ? capsule_of<Versioned> : capsule_of<Unversioned>;
  return make(given[0], is_true(given[2]), is_true(given[3]));
}

Ref from_dlpack(Given given) {
  return PyCapsule_IsValid(given[0], Versioned::name) != 0 ? window_in<Versioned>(given[0])
                                                           : window_in<Unversioned>(given[0]);
}

}  // namespace triode::python

#endif
