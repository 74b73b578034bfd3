#include "shards.hpp"

#include <triode/sharding.hpp>

#include "device.hpp"
#include "methods.hpp"
#include "results.hpp"
#include "values.hpp"

namespace triode::python {
namespace {

constexpr auto helpers = "triode.sharding._shard";

/// Null until the first shard is made, so that other programs pay nothing.
PyTypeObject* base_type = nullptr;

template <class T>
std::vector<T> integers(PyObject* sequence) {
  return each(sequence, [](PyObject* item) { return static_cast<T>(integer(item)); });
}

template <class T>
Ref tuple_of(const std::vector<T>& numbers) {
  Ref tuple = Ref::own(PyTuple_New(std::ssize(numbers)));
  for (std::size_t k = 0; k < numbers.size(); ++k)
    PyTuple_SET_ITEM(tuple.get(), k, Ref::own(PyLong_FromLongLong(numbers[k])).release());
  return tuple;
}

/// From the shape of a mesh, its names, and a spec with "" for None.
sharding::NamedSharding named(PyObject* triple) {
  const auto parts = items_of(triple);
  const auto text = [](PyObject* item) { return to_text(item); };
  return {{integers<int>(parts[0]), each(parts[1], text)}, each(parts[2], text)};
}

std::string place_of(PyObject* on_device) { return is_true(on_device) ? device_place : ""; }

template <class Work>
Ref array_from(const Work& work) {
  return shown(owning_window(without_gil(work)));
}

Ref rank(Given) { return Ref::own(PyLong_FromLong(without_gil(sharding::rank))); }
Ref size(Given) { return Ref::own(PyLong_FromLong(without_gil(sharding::size))); }
Ref bytes_sent(Given) { return Ref::own(PyLong_FromLongLong(sharding::bytes_sent())); }
Ref created_bytes(Given) { return Ref::own(PyLong_FromLongLong(sharding::created_bytes())); }
Ref describe(Given g) { return from_text(sharding::pretty_print_sharding(named(g[0]))); }

Ref shard(Given g) {
  if (const std::string problem = array_problem(g[0]); !problem.empty())
    throw Error("TypeError", {{}, format("cannot shard {}", problem)});
  return array_from([host = tensor_of(g[0]), how = named(g[1]), place = place_of(g[2])] {
    return sharding::shard(host, how.of_rank(host.rank()), place);
  });
}

Ref create(Given g) {
  const std::optional<Number> number = number_of(g[1]);
  if (!number)
    throw Error("TypeError",
                {{}, format("a sharded array cannot hold {}", Py_TYPE(g[1])->tp_name)});
  return array_from([&, sides = integers<std::int64_t>(g[0]),
                     along = static_cast<int>(integer(g[2])), where = to_text(g[3]),
                     loose = is_true(g[4])] {
    return sharding::create_named_sharded_matrix(sides, number->value, along, number->value.dtype,
                                                 where, loose);
  });
}

Ref reshard(Given g) {
  return array_from([array = tensor_of(g[0]), how = named(g[1])] {
    return sharding::reshard(array, how.of_rank(array.rank()));
  });
}

Ref gather(Given g) {
  return array_from(
      [array = tensor_of(g[0]), from = integers<std::int64_t>(g[1]),
       to = integers<std::int64_t>(g[2])] { return sharding::gather(array, from, to); });
}

Ref load(Given g) {
  return array_from([file = to_text(g[0]), how = named(g[1]), place = place_of(g[2])] {
    return sharding::load(file, how, place);
  });
}

Ref save(Given g) {
  without_gil([file = to_text(g[0]), array = tensor_of(g[1])] { sharding::save(file, array); });
  return none();
}

}  // namespace

bool is_shard(PyObject* object) {
  return base_type != nullptr && Py_TYPE(object)->tp_base == base_type;
}

void describe_shard(PyObject* window, Tensor& tensor) {
  const Ref layout = Ref::own(PyObject_GetAttrString(window, "layout"));
  const auto parts = items_of(layout.get());
  tensor.sharding = {integers<int>(parts[0]), integers<int>(parts[1])};
  tensor.whole = integers<std::int64_t>(parts[2]);
  tensor.place = place_of(parts[3]);
  tensor.strides = Tensor::row_major_strides(tensor.shape);
}

Ref shard_type(const Tensor& tensor) {
  Ref type = call_helper(helpers, "type_for", tuple_of(tensor.sharding.mesh),
                         tuple_of(tensor.sharding.axes), tuple_of(tensor.whole),
                         truth(!tensor.place.empty()));
  base_type = reinterpret_cast<PyTypeObject*>(type.get())->tp_base;
  return type;
}

Ref make_sharding_module() {
  static PyMethodDef methods[] = {
      TRIODE_METHOD(rank),          TRIODE_METHOD(size),     TRIODE_METHOD(bytes_sent),
      TRIODE_METHOD(created_bytes), TRIODE_METHOD(describe), TRIODE_METHOD(shard),
      TRIODE_METHOD(create),        TRIODE_METHOD(reshard),  TRIODE_METHOD(gather),
      TRIODE_METHOD(load),          TRIODE_METHOD(save),     {}};
  return module_of("triode._native.sharding", methods);
}

}  // namespace triode::python
