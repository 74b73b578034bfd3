// The routines that the library nodes "send", "receive" and "all_reduce" expand into.

#include <deque>
#include <sstream>

#include <triode/runtime.h>

#include "exchange.hpp"
#include "world.hpp"

namespace triode::sharding::detail {
namespace {

thread_local std::optional<Boxes> planned;
thread_local std::deque<std::function<void(const Tensor&)>> started;

Tensor tensor_of(const triode_value& value) {
  Tensor tensor{.dtype = static_cast<DType>(value.dtype),
                .data = const_cast<void*>(value.data),
                .shape = {value.shape, value.shape + value.rank},
                .strides = {value.strides, value.strides + value.rank},
                .place = value.device != 0 ? "device" : ""};
  for (std::int64_t& extent : tensor.shape) extent = std::max<std::int64_t>(extent, 0);
  return tensor;
}

/// Of those that semicolons part.
std::string field(const std::string& text, int number) {
  std::istringstream stream(text);
  std::string part;
  while (number-- >= 0) std::getline(stream >> std::ws, part, ';');
  return part;
}

void plan(const std::string& text, const Tensor& boxes) {
  const Tensor table = boxes.clone();
  const Sharding sharding{numbers_in(field(text, 0)), numbers_in(field(text, 1))};
  check_mesh(sharding.mesh);
  planned.emplace(sharding,
                  Extents(table.as<std::int64_t>(), table.as<std::int64_t>() + table.size()));
}

void reduce(const std::string& text, const Tensor& from, const Tensor& to) {
  const Sharding mesh{numbers_in(field(text, 0))};
  check_mesh(mesh.mesh);
  int first = rank();
  int members = 1;
  for (const int m : numbers_in(field(text, 1))) {
    members *= mesh.mesh.at(m);
    first -= mesh.coordinate(rank(), m) * mesh.stride(m);
  }
  const Tensor total = from.clone();
  if (members > 1) {
    count_sent(total.size() * size_of(total.dtype));
    const std::string groups = members == size() ? "" : text.substr(0, text.rfind(';'));
    ranks().all_reduce(total, parse_prim(field(text, 2)).value(), groups, first);
  }
  ranks().copy(total, to);
}

void run(std::string_view name, const std::string& text, std::span<const triode_value> operands) {
  const Tensor first = tensor_of(operands.front());
  if (name == "mesh.plan") return plan(text, first);
  if (name == "mesh.reduce") return reduce(text, first, tensor_of(operands.back()));
  if (name == "mesh.send") return started.push_back(start_exchange(planned.value(), first));
  if (started.empty()) fail("there is a receive without a send");
  started.front()(first);
  started.pop_front();
}

const triode_failure* serve(const char* name, const char* text, int count,
                            const triode_value* operands) {
  thread_local std::string exception;
  thread_local std::string message;
  thread_local triode_failure failure;
  try {
    run(name, text, std::span(operands, count));
    return nullptr;
  } catch (const Error& error) {
    exception = error.exception();
    message = error.diagnostic().message;
  } catch (const std::bad_alloc&) {
    exception = "MemoryError";
    message = "there is no memory for an exchange";
  } catch (const std::exception& error) {
    exception = "RuntimeError";
    message = error.what();
  }
  return &(failure = {exception.c_str(), message.c_str(), "", 0, 0, 0});
}

}  // namespace

std::vector<int> numbers_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<int>(stream), {}};
}

void serve_collectives() {
  triode_set_collectives(serve);
  started.clear();
}

}  // namespace triode::sharding::detail
