// Device arrays: making them, and NumPy's rules for the types and shapes of their operations.

#include <triode/cuda_array.hpp>

#include <numbers>
#include <numeric>

#include <triode/ir/memory.hpp>

#include "compute.hpp"
#include "driver.hpp"

namespace triode::cuda {
namespace {

using Extents = std::vector<std::int64_t>;
using detail::raise;

/// Without memory.
Tensor laid_out(DType dtype, Extents shape, std::vector<int> order) {
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (order.empty()) order = axes;
  if (!std::ranges::is_permutation(order, axes))
    raise("ValueError", "an order must name each axis once");
  Tensor tensor{.dtype = dtype, .shape = std::move(shape), .strides = Extents(axes.size())};
  std::int64_t bytes = size_of(dtype);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (tensor.shape[*axis] < 0) raise("ValueError", "negative dimensions are not allowed");
    tensor.strides[*axis] = bytes / size_of(dtype);
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(tensor.shape[*axis], 1), &bytes))
      raise("ValueError", "array is too big: it would have 2^63 bytes or more");
  }
  return tensor;
}

Extents broadcast(Extents shape, const Extents& other) {
  const Extents given = shape;
  if (shape.size() < other.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  auto own = shape.rbegin();
  for (auto extent = other.rbegin(); extent != other.rend(); ++extent, ++own) {
    if (*own != *extent && *own != 1 && *extent != 1)
      raise("ValueError", format("operands could not be broadcast together with shapes ({}) ({})",
                                 join(given), join(other)));
    if (*own == 1) *own = *extent;
  }
  return shape;
}

void check_fills(const Array& target, const Extents& shape) {
  if (broadcast(target.shape, shape) != target.shape)
    raise("ValueError", format("could not broadcast shape ({}) into shape ({})", join(shape),
                               join(target.shape)));
}

DType common_type(const std::vector<Operand>& operands) {
  std::optional<DType> strong;
  DType weak = DType::b8;
  for (const Operand& operand : operands) {
    if (operand.weak) weak = promote(weak, python_type(operand.dtype));
    if (!operand.weak) strong = promote(strong.value_or(operand.dtype), operand.dtype);
  }
  return strong ? adapt(weak, *strong) : weak;
}

/// The primitive and the type in which NumPy would compute it.
std::pair<Prim, DType> resolve(Prim prim, DType dtype) {
  if (dtype == DType::b8 && (prim == Prim::add || prim == Prim::max)) return {Prim::bit_or, dtype};
  if (dtype == DType::b8 && (prim == Prim::mul || prim == Prim::min)) return {Prim::bit_and, dtype};
  const bool refused = dtype == DType::b8 && (prim == Prim::sub || prim == Prim::neg);
  const DType floating = prim == Prim::div ? DType::f64 : promote(dtype, DType::f32);
  const bool general = prim != Prim::select && prim != Prim::cast;
  for (const DType type : {dtype, promote(dtype, DType::i8), is_inexact(dtype) ? dtype : floating})
    if (general && !refused && accepts(prim, type)) return {prim, type};
  raise("TypeError", format("'{}' is not defined for {}", prim, numpy_name(dtype)));
}

bool leaves_as_is(Prim prim, DType dtype) {
  if (prim == Prim::abs) return dtype == DType::b8;
  return !is_inexact(dtype) && (prim == Prim::floor || prim == Prim::ceil || prim == Prim::trunc);
}

Operand converted(const Operand& operand, DType dtype) {
  if (operand.array) return operand;
  const Scalar& given = operand.number;
  const Scalar number = given.cast(dtype);
  const bool changes_sign = is_signed(given.dtype) != is_signed(dtype) && given.integer < 0;
  if (operand.weak && is_integer(given.dtype) && is_integer(dtype) &&
      (number.integer != given.integer || changes_sign))
    raise("OverflowError",
          format("Python integer {} out of bounds for {}", given, numpy_name(dtype)));
  return {number, false};
}

/// A copy, if writing the target could change an element of it that is yet to be read.
Operand apart_from(const Array& target, const Operand& operand) {
  if (!operand.array) return operand;
  const Array& source = *operand.array;
  const bool coincides = source.data == target.data && source.shape == target.shape &&
                         source.strides == target.strides && source.dtype == target.dtype;
  if (coincides || !memory_of(source).meets(memory_of(target))) return operand;
  const Array copy = empty(source.dtype, source.shape, detail::order_of(source));
  assign(copy, source);
  return copy;
}

int kind_of(DType dtype) {
  if (is_inexact(dtype)) return is_complex(dtype) ? 4 : 3;
  return is_signed(dtype) ? 2 : is_unsigned(dtype) ? 1 : 0;
}

Array extremum(Prim prim, const Array& array) {
  if (array.size() == 0)
    raise("ValueError", "zero-size array to a reduction operation which has no identity");
  return detail::reduce(resolve(prim, array.dtype).first, {array},
                        [](const auto& x) { return x[0]; });
}

}  // namespace

Array::Array(Tensor tensor) : Tensor(std::move(tensor)) {
  if (place != memory) raise("TypeError", "this array lies on the host; copy it with to_device");
  if (dtype == DType::f16) raise("TypeError", "a device array cannot hold float16");
}

Array empty(DType dtype, Extents shape, std::vector<int> order) {
  Tensor tensor = laid_out(dtype, std::move(shape), std::move(order));
  tensor.owner = allocate(tensor.size() * size_of(dtype));
  tensor.data = tensor.owner.get();
  tensor.place = Array::memory;
  return Array(std::move(tensor));
}

Array to_device(const Tensor& host) {
  Array array = empty(host.dtype, host.shape, detail::order_of(host));
  transfer(host, array);
  return array;
}

Tensor to_host(const Array& array) {
  Tensor host = Tensor::zeros(array.dtype, array.shape);
  host.strides = laid_out(array.dtype, array.shape, detail::order_of(array)).strides;
  transfer(array, host);
  return host;
}

Array apply(Prim given, const std::vector<Operand>& operands, const std::optional<Array>& out) {
  if (std::ssize(operands) != arity(given))
    raise("TypeError", format("'{}' takes {} operands", given, arity(given)));
  const DType common = common_type(operands);
  if (given == Prim::log10 && is_complex(common))
    return apply(Prim::mul, {apply(Prim::log, operands), std::numbers::log10e}, out);
  const bool same = leaves_as_is(given, common);
  const std::pair<Prim, DType> loop = same ? std::pair(given, common) : resolve(given, common);
  const DType result = same ? common : result_type(loop.first, loop.second);
  if (out && kind_of(result) > kind_of(out->dtype))
    raise("TypeError", format("cannot cast the result of '{}' from {} to {}", given,
                              numpy_name(result), numpy_name(out->dtype)));

  Extents shape;
  for (const Operand& operand : operands)
    if (operand.array) shape = broadcast(shape, operand.array->shape);
  if (out) check_fills(*out, shape);
  const auto model = std::ranges::find_if(
      operands, [&](const Operand& x) { return x.array && x.array->shape == shape; });
  Array target =
      out ? *out
          : empty(result, shape,
                  model == operands.end() ? std::vector<int>() : detail::order_of(*model->array));
  std::vector<Operand> ready;
  for (const Operand& operand : operands)
    ready.push_back(apart_from(target, converted(operand, loop.second)));
  if (given == Prim::pow && is_signed(loop.second) && target.size() > 0) {
    const Operand& exponent = ready[1];
    const Scalar least = exponent.array
                             ? Scalar::load(exponent.dtype, to_host(min(*exponent.array)).data)
                             : exponent.number;
    if (least.integer < 0)
      raise("ValueError", "Integers to negative integer powers are not allowed.");
  }
  detail::compute(target, ready, [&](std::vector<Expr> values) {
    for (Expr& value : values) value = value.cast(loop.second);
    return same ? values[0] : Expr(loop.first, std::move(values));
  });
  return target;
}

void assign(const Array& target, const Operand& source) {
  if (source.array) check_fills(target, source.array->shape);
  detail::compute(target, {apart_from(target, converted(source, target.dtype))},
                  [](const auto& x) { return x[0]; });
}

Array sum(const Array& array) {
  const DType wide = is_unsigned(array.dtype) ? DType::u64 : DType::i64;
  const DType type = is_inexact(array.dtype) ? array.dtype : wide;
  return detail::reduce(Prim::add, {array}, [&](const auto& x) { return x[0].cast(type); });
}

Array min(const Array& array) { return extremum(Prim::min, array); }
Array max(const Array& array) { return extremum(Prim::max, array); }

Array dot(const Array& a, const Array& b) {
  if (a.rank() != 1 || a.shape != b.shape)
    raise("ValueError", format("dot takes two vectors of one length, not shapes ({}) and ({})",
                               join(a.shape), join(b.shape)));
  const DType type = promote(a.dtype, b.dtype);
  return detail::reduce(resolve(Prim::add, type).first, {a, b}, [&](const auto& x) {
    return Expr(resolve(Prim::mul, type).first, {x[0].cast(type), x[1].cast(type)});
  });
}

void check_reachable(const void* address) {
  int ordinal = -1;
  const CUresult status =
      TRIODE_CU_STATUS(cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                       detail::address_of(address));
  if (status == CUDA_ERROR_INVALID_VALUE)
    raise("ValueError", "this array's address is not one of the device's");
  detail::check(status, "cuPointerGetAttribute");
  if (ordinal != device().ordinal)
    raise("ValueError", format("this array lies on device {}, and Triode uses device {}; choose "
                               "with CUDA_VISIBLE_DEVICES",
                               ordinal, device().ordinal));
}

}  // namespace triode::cuda
