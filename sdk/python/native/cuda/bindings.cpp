#include "bindings.hpp"

#ifndef TRIODE_CUDA

triode::python::Ref triode::python::make_cuda_module() { return Ref::borrow(Py_None); }

#else

#include <triode/cuda_array.hpp>

#include "../compiler.hpp"
#include "../device.hpp"
#include "../interrupts.hpp"
#include "../results.hpp"
#include "../values.hpp"

namespace triode::python {
namespace {

template <class T>
Ref box(T value) {
  auto held = std::make_unique<T>(std::move(value));
  Ref capsule = Ref::own(PyCapsule_New(held.get(), typeid(T).name(), [](PyObject* self) {
    delete static_cast<T*>(PyCapsule_GetPointer(self, typeid(T).name()));
  }));
  static_cast<void>(held.release());
  return capsule;
}

template <class T>
const T& unbox(PyObject* capsule) {
  const void* held = PyCapsule_GetPointer(capsule, typeid(T).name());
  if (held == nullptr) throw PythonError();
  return *static_cast<const T*>(held);
}

/// None for the default one, or another library's handle as an int.
cuda::Stream stream_of(PyObject* object) {
  if (PyLong_Check(object)) return cuda::Stream::of(reinterpret_cast<void*>(integer(object)));
  return object == Py_None ? cuda::Stream() : unbox<cuda::Stream>(object);
}

cuda::Array array_of(PyObject* window) { return cuda::Array(tensor_of(window)); }

DType type_of(PyObject* descriptor) {
  if (const auto known = dtype_of(reinterpret_cast<PyArray_Descr*>(descriptor))) return *known;
  throw Error("TypeError", {{},
                            format("a device array cannot hold {}",
                                   to_text(Ref::own(PyObject_Str(descriptor)).get()))});
}

cuda::Operand operand_of(PyObject* object) {
  if (is_device_window(object)) return array_of(object);
  const Number number = *number_of(object);
  return {number.exact(), number.python};
}

/// A window, one in a tuple for memory of no type, bytes, or a number.
cuda::Value value_of(PyObject* object) {
  if (is_device_window(object)) return array_of(object);
  if (PyTuple_Check(object)) return cuda::Value::Pointer{tensor_of(items_of(object)[0]).data};
  if (PyBytes_Check(object)) return cuda::Value::Bytes{to_text(object)};
  const Number number = *number_of(object);
  if (!number.overflows) return cuda::Value::Number{number.value, !number.python};
  const auto bits = static_cast<std::int64_t>(PyLong_AsUnsignedLongLong(object));
  if (PyErr_Occurred() != nullptr) throw PythonError();
  return cuda::Value::Number{{DType::u64, bits}, false};
}

cuda::SourceOptions options_of(Given given) {
  return {to_text(given[0]), each(given[1], to_text), each(given[2], to_text),
          is_true(given[3]), is_true(given[4]),       static_cast<int>(integer(given[5])),
          is_true(given[6])};
}

Ref describe(const cuda::Cubin& cubin) {
  return Ref::own(Py_BuildValue("y#OO", cubin.image.data(), std::ssize(cubin.image),
                                from_text(cubin.log).get(), truth(cubin.from_cache).get()));
}

/// Runs it without the GIL, and gives None.
template <class Work>
Ref waiting(const Work& work) {
  without_gil(work);
  return none();
}

Ref device(Given) {
  const cuda::Device& found = *without_gil([] { return &cuda::device(); });
  return Ref::own(Py_BuildValue("siini", found.name.c_str(), found.architecture, found.processors,
                                static_cast<Py_ssize_t>(found.memory), found.ordinal));
}

Ref synchronize(Given) { return waiting(cuda::synchronize); }
Ref trim_pool(Given) { return waiting(cuda::trim_pool); }

Ref pool_usage(Given) {
  const auto [used, idle] = cuda::pool_usage();
  return Ref::own(
      Py_BuildValue("nn", static_cast<Py_ssize_t>(used), static_cast<Py_ssize_t>(idle)));
}

Ref stream(Given) { return box(cuda::Stream::create()); }
Ref stream_handle(Given g) { return Ref::own(PyLong_FromVoidPtr(stream_of(g[0]).handle())); }
Ref stream_is_done(Given g) { return truth(stream_of(g[0]).is_done()); }
Ref stream_wait(Given g) { return stream_of(g[0]).wait(unbox<cuda::Event>(g[1])), none(); }
Ref stream_synchronize(Given g) {
  return waiting([s = stream_of(g[0])] { s.synchronize(); });
}

Ref event(Given) { return box(cuda::Event()); }
Ref event_record(Given g) { return unbox<cuda::Event>(g[0]).record(stream_of(g[1])), none(); }
Ref event_is_done(Given g) { return truth(unbox<cuda::Event>(g[0]).is_done()); }
Ref event_synchronize(Given g) {
  return waiting([e = unbox<cuda::Event>(g[0])] { e.synchronize(); });
}

Ref event_seconds(Given g) {
  const auto& start = unbox<cuda::Event>(g[0]);
  const auto& end = unbox<cuda::Event>(g[1]);
  return Ref::own(PyFloat_FromDouble(without_gil([&] { return end.seconds_since(start); })));
}

/// Bytes: from the pool, from the driver, or pinned on the host.
Ref allocate(Given g) {
  const std::int64_t size = integer(g[0]);
  const std::string kind = to_text(g[1]);
  if (size < 0) throw Error("ValueError", {{}, "a size cannot be negative"});
  const auto take = kind == "pool"  ? cuda::allocate
                    : kind == "raw" ? cuda::allocate_raw
                                    : cuda::allocate_pinned;
  const std::shared_ptr<void> memory = without_gil([&] { return take(size); });
  return owning_window(
      {DType::u8, memory.get(), {size}, {1}, memory, kind == "pinned" ? "" : device_place});
}

Ref empty(Given g) {
  const auto axis = [](PyObject* item) { return static_cast<int>(integer(item)); };
  return owning_window(cuda::empty(type_of(g[0]), each(g[1], integer), each(g[2], axis)));
}

/// On memory that `owner` keeps alive.
Ref adopt(Given g) {
  const Tensor tensor{type_of(g[0]),
                      reinterpret_cast<void*>(integer(g[1])),
                      each(g[2], integer),
                      each(g[3], integer),
                      nullptr,
                      device_place};
  if (tensor.size() > 0) cuda::check_reachable(tensor.data);
  return with_base(window_on(tensor), Ref::borrow(g[4]));
}

Ref to_device(Given g) {
  type_of(reinterpret_cast<PyObject*>(PyArray_DESCR(as_array(g[0]))));
  return owning_window(without_gil([host = tensor_of(g[0])] { return cuda::to_device(host); }));
}

Ref transfer(Given g) {
  const auto queue = g[2] == Py_None ? std::nullopt : std::optional(stream_of(g[2]));
  return waiting([&, from = tensor_of(g[0]), to = tensor_of(g[1])] {
    if (from.place.empty() || to.place.empty()) return cuda::transfer(from, to, queue);
    cuda::copy(to.data, from.data, from.size(), cuda::Direction::on_device, queue);
  });
}

Ref apply(Given g) {
  const Prim prim = *parse_prim(to_text(g[0]));
  const std::vector<cuda::Operand> operands = each(g[1], operand_of);
  const auto out = g[2] == Py_None ? std::nullopt : std::optional(array_of(g[2]));
  const cuda::Array result = without_gil([&] { return cuda::apply(prim, operands, out); });
  return out ? Ref::borrow(g[2]) : owning_window(result);
}

Ref assign(Given g) {
  return waiting([to = array_of(g[0]), from = operand_of(g[1])] { cuda::assign(to, from); });
}

Ref reduce(Given g) {
  const std::string name = to_text(g[0]);
  const std::vector<cuda::Array> arrays = each(g[1], array_of);
  return owning_window(without_gil([&] {
    if (name == "dot") return cuda::dot(arrays[0], arrays[1]);
    return (name == "sum" ? cuda::sum : name == "min" ? cuda::min : cuda::max)(arrays[0]);
  }));
}

Ref compile(Given g) {
  const Settings& settings = compiler().settings();
  return describe(compiling([&, source = to_text(g[0]), options = options_of(g.subspan(1))] {
    return cuda::compile(source, options, settings);
  }));
}

Ref module(Given g) {
  const Settings& settings = compiler().settings();
  return box(compiling([&, source = to_text(g[0]), options = options_of(g.subspan(1))] {
    return cuda::Module(source, options, settings);
  }));
}

Ref load(Given g) {
  return box(without_gil([image = to_text(g[0])] { return cuda::Module::load(image); }));
}
Ref cubin(Given g) { return describe(unbox<cuda::Module>(g[0]).cubin()); }
Ref variable(Given g) { return owning_window(unbox<cuda::Module>(g[0]).variable(to_text(g[1]))); }

Ref function(Given g) {
  const cuda::Function found = without_gil(
      [from = unbox<cuda::Module>(g[0]), name = to_text(g[1])] { return from.function(name); });
  const Ref types = Ref::own(PyList_New(0));
  for (const cuda::Function::Parameter& parameter : found.parameters())
    if (PyList_Append(types.get(), from_text(parameter.type).get()) < 0) throw PythonError();
  return Ref::own(Py_BuildValue("OOii", box(found).get(), types.get(), found.registers(),
                                found.most_threads()));
}

Ref prepare(Given g) {
  const cuda::Launch launch{each(g[1], integer), each(g[2], integer),
                            static_cast<std::size_t>(integer(g[3]))};
  return box(unbox<cuda::Function>(g[0]).prepare(launch, each(g[4], value_of)));
}

Ref launch(Given g) {
  return waiting(
      [call = unbox<cuda::PreparedCall>(g[0]), queue = stream_of(g[1])] { call(queue); });
}

}  // namespace

Ref make_cuda_module() {
  static PyMethodDef methods[] = {TRIODE_METHOD(device),
                                  TRIODE_METHOD(synchronize),
                                  TRIODE_METHOD(trim_pool),
                                  TRIODE_METHOD(pool_usage),
                                  TRIODE_METHOD(stream),
                                  TRIODE_METHOD(stream_handle),
                                  TRIODE_METHOD(stream_is_done),
                                  TRIODE_METHOD(stream_wait),
                                  TRIODE_METHOD(stream_synchronize),
                                  TRIODE_METHOD(event),
                                  TRIODE_METHOD(event_record),
                                  TRIODE_METHOD(event_is_done),
                                  TRIODE_METHOD(event_synchronize),
                                  TRIODE_METHOD(event_seconds),
                                  TRIODE_METHOD(allocate),
                                  TRIODE_METHOD(empty),
                                  TRIODE_METHOD(adopt),
                                  TRIODE_METHOD(to_device),
                                  TRIODE_METHOD(transfer),
                                  TRIODE_METHOD(apply),
                                  TRIODE_METHOD(assign),
                                  TRIODE_METHOD(reduce),
                                  TRIODE_METHOD(compile),
                                  TRIODE_METHOD(module),
                                  TRIODE_METHOD(load),
                                  TRIODE_METHOD(cubin),
                                  TRIODE_METHOD(variable),
                                  TRIODE_METHOD(function),
                                  TRIODE_METHOD(prepare),
                                  TRIODE_METHOD(launch),
                                  TRIODE_METHOD(to_dlpack),
                                  TRIODE_METHOD(from_dlpack),
                                  {}};
  return module_of("triode._native.cuda", methods);
}

}  // namespace triode::python

#endif
