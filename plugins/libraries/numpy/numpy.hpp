// What the NumPy functions share: reading arguments, typing, broadcasting and assignment.

#pragma once

#include <map>

#include <triode/plugin/functions.hpp>

namespace triode::numpy {

using Args = std::span<const Value>;
/// By name without "numpy.".
using Table = std::map<std::string, Functions::Definition, std::less<>>;

void define_types(Table& table);
void define_ufuncs(Table& table);
void define_indexing(Table& table);
void define_creation(Table& table);
void define_shapes(Table& table);
void define_reductions(Table& table);
void define_products(Table& table);
void define_einsum(Table& table);
void define_limits(Table& table);
void define_primitives(Table& table);
/// Has the functions that make arrays pass any dtype that the graph lacks to the plugin `dtypes`.
void open_to_other_types(Table& table);

// sources.cpp

std::vector<Functions::Source> python_sources();

// arguments.cpp

/// A number, or an array of rank 0.
Number to_number(Tracer& t, const Value& value);
const std::string& to_text(Tracer& t, const Value& value, std::string_view what);
Sym to_integer(Tracer& t, const Value& value);
std::int64_t to_constant(Tracer& t, const Value& value, std::string_view what);
bool to_flag(Tracer& t, const Value& value);
/// The items of a tuple, a list, a range or a short array; a number is one item.
std::vector<Value> to_items(Tracer& t, const Value& value);
Shape to_shape(Tracer& t, const Value& value);
int to_axis(Tracer& t, const Value& value, int rank);
/// None means all of them.
std::vector<int> to_axes(Tracer& t, const Value& value, int rank);

// types.cpp

DType to_dtype(Tracer& t, const Value& value);
DType to_dtype(Tracer& t, const Value& value, DType otherwise);
/// Of numbers, arrays and types. Python's numbers decide only the category.
DType result_type(Args values);
/// The type in which NumPy computes, before it rounds to `type`.
inline DType working_type(DType type) { return type == DType::f16 ? DType::f32 : type; }
/// Raises unless NumPy's "same_kind" rule allows the cast.
void require_same_kind(Tracer& t, DType from, DType to);
/// As NumPy converts a scalar: a Python number must fit.
Expr convert(Tracer& t, const Number& number, DType to);

// creation.cpp

/// As np.asarray. The result may be deferred.
Array to_array(Tracer& t, const Value& value);
Array to_stored(Tracer& t, const Value& value);
/// A number stays one, and anything else becomes an array.
Value to_operand(Tracer& t, const Value& value);
/// The operand for a `where` argument.
inline Value to_mask(Tracer& t, const Value& where) {
  Value mask = to_operand(t, where);
  if (mask.as<Array>() && mask.as<Array>()->dtype() != DType::b8)
    t.raise("TypeError", "'where' must be an array of bools");
  return mask;
}
Array copy(Tracer& t, const Array& array, DType dtype, const std::vector<int>& order);

// broadcasting.cpp

/// A text such as "({},{})" whose holes the extents fill.
std::string shape_pattern(const Shape& shape);
/// Raises `exception`, with `problem` and then the shapes, if they do not broadcast.
Shape broadcast(
    Tracer& t, const std::vector<Shape>& shapes, const std::string& exception = "ValueError",
    const std::string& problem = "operands could not be broadcast together with shapes");
/// Takes an index into `to` to one into `from`, which is known to broadcast to it.
Array::IndexMap stretch(Tracer& t, const Shape& from, const Shape& to);
/// Raises unless `from` broadcasts to `to`, leading axes of size 1 aside.
void require_broadcast(Tracer& t, const Shape& from, const Shape& to);

using Formula = std::function<Expr(std::span<const Expr>)>;
/// `formula` of the operands' elements, each converted to its type. A number if all are.
Value elementwise(Tracer& t, Args operands, const std::vector<DType>& types,
                  const Formula& formula);

/// The elements of `value` over `shape`, as they are now, whatever is written afterwards.
Array::Elements snapshot(Tracer& t, const Value& value, const Shape& shape, DType dtype);
void require_writeable(Tracer& t, const Array& array);
/// target[...] = value
void assign(Tracer& t, const Array& target, const Value& value);
/// An array of rank 0 as the scalar that NumPy's functions return for it.
Value result(Tracer& t, const Array& array);
/// Stores the result in `out` unless that is None.
Value deliver(Tracer& t, const Value& value, const Value& out);
/// For functions other than ufuncs, whose `out` neither broadcasts nor converts.
Value deliver_exactly(Tracer& t, const Value& value, const Value& out);

// indexing.cpp and gather.cpp

/// A subscript that may count from the end, checked and made plain.
Sym normalise(Tracer& t, const Sym& subscript, const Sym& extent, int axis);

/// What integer arrays and masks select from an array whose other subscripts have been applied.
struct Selection {
  Array source;
  /// For each axis of `source`, its index array if it has one.
  std::vector<std::optional<Array>> indices;
  /// Whether the axes of the index arrays go first, rather than where they stand.
  bool leading = false;
  /// The axes whose index arrays come from a mask, and so need no check.
  FlatSet<int> masked{};
};

/// A subscript's result has an order of its own, where that of np.take is C's.
Array gather(Tracer& t, const Selection& selection, bool in_c_order);
/// With `combine`, each element becomes combine(element, value), and repeats accumulate.
void scatter(Tracer& t, const Selection& selection, const Value& value,
             const Value* combine = nullptr);
std::vector<Array> nonzero(Tracer& t, const Array& mask);

// overlap.cpp

/// Does target[...] = value if NumPy would read what it has written, and says whether it did.
bool assign_in_place(Tracer& t, const Array& target, const Value& value);

// shapes.cpp

Array transpose(const Array& array, const std::vector<int>& axes);

// reductions.cpp

/// Whether sums must have NumPy's bits even where that costs their parallelism. A GPU or ranks may
/// regroup them.
bool sums_as_numpy(const Tracer& t);
/// Emits a reduction over `shape`, and gives its value.
Expr reduce(Tracer& t, Prim prim, const Expr& initial, const Shape& shape,
            const std::vector<int>& order, const Array::Elements& elements,
            Nest::Order sums = Nest::Order::fixed);
/// The sum that a product with a vector or an einsum needs: in any order, but accurate.
Expr sum_of_products(Tracer& t, DType dtype, const Shape& shape, const Array::Elements& terms);

}  // namespace triode::numpy
