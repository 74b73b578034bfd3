// np.einsum: a map over the output's labels around a reduction over the others, or for two large
// factors, a matrix product.

#include <array>
#include <cctype>

#include "float_errors.hpp"
#include "memory_order.hpp"

namespace triode::numpy {
namespace {

/// One character for each axis. The axes under an ellipsis are numbered from the right, starting
/// at 1, so that they line up as in broadcasting.
using Labels = std::string;

struct Factor {
  Array array;
  Labels labels;
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }
bool is_letter(char label) { return std::isalpha(static_cast<unsigned char>(label)) != 0; }

Labels unnamed(int count) {
  Labels labels;
  for (int k = count; k > 0; --k) labels += static_cast<char>(k);
  return labels;
}

/// `hidden` is how many axes an ellipsis stands for.
Labels read_labels(Tracer& t, std::string text, int hidden) {
  const std::size_t dots = text.find("...");
  if (dots != std::string::npos) text.erase(dots, 3);
  if (!std::ranges::all_of(text, is_letter))
    t.raise("ValueError", "invalid subscript in einstein sum subscripts string");
  return dots == std::string::npos ? text : text.insert(dots, unnamed(hidden));
}

std::vector<Factor> read_factors(Tracer& t, std::string text, Args operands) {
  if (std::ranges::count(text, ',') + 1 != std::ssize(operands))
    t.raise("ValueError", "the einstein sum subscripts string does not match the operands");
  std::vector<Factor> factors;
  for (const Value& operand : operands) {
    const std::string term = text.substr(0, text.find(','));
    text.erase(0, term.size() + 1);
    const Array array = to_stored(t, operand);
    const auto named = static_cast<int>(std::ranges::count_if(term, is_letter));
    factors.push_back({array, read_labels(t, term, array.rank() - named)});
    if (std::ssize(factors.back().labels) != array.rank())
      t.raise("ValueError",
              format("the einstein sum subscripts '{}' do not fit {}", term, operand));
  }
  return factors;
}

Labels all_labels(std::span<const Factor> factors) {
  Labels all;
  for (const Factor& factor : factors) all += factor.labels;
  return all;
}

/// Without a text, the labels that occur once, in alphabetical order.
Labels read_output(Tracer& t, const std::optional<std::string>& text, Labels inputs) {
  int hidden = 0;
  while (has(inputs, static_cast<char>(hidden + 1))) ++hidden;
  if (!text) {
    std::ranges::sort(inputs);
    Labels output = unnamed(hidden);
    for (const char label : inputs)
      if (is_letter(label) && std::ranges::count(inputs, label) == 1) output += label;
    return output;
  }
  Labels output = read_labels(t, *text, hidden);
  if (hidden > 0 && !has(output, 1))
    t.raise("ValueError", "the einstein sum's output needs an ellipsis for the extra dimensions");
  for (const char label : output)
    if (!has(inputs, label) || std::ranges::count(output, label) > 1)
      t.raise("ValueError", "an output subscript is repeated, or never appeared in an input");
  return output;
}

/// A view with one axis for each of `space`. A repeated label takes a diagonal, and a label that
/// the factor lacks has size 1.
Array align(Tracer& t, const Factor& factor, const Labels& space) {
  Shape shape(space.size(), 1);
  for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
    const Sym& first = factor.array.shape()[factor.labels.find(factor.labels[axis])];
    t.require(equal(factor.array.shape()[axis], first), "ValueError",
              "dimensions in an operand for a collapsing index do not match");
    shape[space.find(factor.labels[axis])] = first;
  }
  Order order;
  for (int axis = 0; axis < std::ssize(space); ++axis)
    if (!has(factor.labels, space[axis])) order.push_back(axis);
  for (const int own : factor.array.order())
    if (const auto axis = static_cast<int>(space.find(factor.labels[own]));
        std::ranges::count(order, axis) == 0)
      order.push_back(axis);
  const auto map = [labels = factor.labels, space](const Index& index) {
    Index own;
    for (const char label : labels) own.push_back(index[space.find(label)]);
    return own;
  };
  return factor.array.view(shape, map, order);
}

/// In multiplications. A smaller product is quicker as loops, which can also fuse.
constexpr std::int64_t matmul_work = 2048;

/// The contraction of two aligned arrays over the axes from `kept` on, as a stack of matrix
/// products. An axis of size 1 in the one belongs to the other alone.
std::optional<Array> as_matmul(Tracer& t, const Array& a, const Array& b, const Shape& whole,
                               const Order& wanted) {
  const auto kept = static_cast<int>(wanted.size());
  enum Role : std::uint8_t { batch, rows, columns, summed };
  std::array<std::vector<int>, 4> axes;
  std::array<Sym, 4> sizes{1, 1, 1, 1};
  for (int axis = 0; axis < std::ssize(whole); ++axis) {
    const bool left = t.decide(equal(a.shape()[axis], whole[axis])) == true && whole[axis] != 1;
    const bool right = t.decide(equal(b.shape()[axis], whole[axis])) == true && whole[axis] != 1;
    const bool shared = left == right;
    if ((!left && a.shape()[axis] != 1) || (!right && b.shape()[axis] != 1) ||
        (axis >= kept && !shared))
      return std::nullopt;
    const Role role = axis >= kept ? summed : shared ? batch : left ? rows : columns;
    axes[role].push_back(axis);
    sizes[role] = sizes[role] * whole[axis];
  }
  if (sizes[rows] == 1 || sizes[columns] == 1 || sizes[summed] == 1 ||
      t.example(sizes[rows] * sizes[columns] * sizes[summed]).value_or(matmul_work) < matmul_work)
    return std::nullopt;
  // A few coefficients mix whole arrays. As loops, that fuses with what is around it.
  constexpr int few = 36;
  for (const Role side : {rows, columns})
    if (t.example(sizes[batch] * sizes[side] * sizes[summed]).value_or(few + 1) <= few)
      return std::nullopt;

  const auto in_order = [&](std::initializer_list<Role> roles) {
    std::vector<int> order;
    for (const Role role : roles) order.insert(order.end(), axes[role].begin(), axes[role].end());
    return order;
  };
  const auto matrices = [&](const Array& array, Role down, Role across, Role absent) {
    return t.call("numpy.reshape", {transpose(array, in_order({batch, down, across, absent})),
                                    Value::tuple(Shape{sizes[batch], sizes[down], sizes[across]})});
  };
  const Value left = matrices(a, rows, summed, columns);
  const Value product = t.call("numpy.matmul", {left, matrices(b, summed, columns, rows)});
  const std::vector<int> order = in_order({batch, rows, columns});
  Shape shape;
  std::vector<int> back(order.size());
  for (const int axis : order) {
    back[axis] = static_cast<int>(shape.size());
    shape.push_back(whole[axis]);
  }
  const Array result = to_stored(t, t.call("numpy.reshape", {product, Value::tuple(shape)}));
  const Array output = std::ranges::is_sorted(back) ? result : transpose(result, back);
  return order == wanted ? output : copy(t, output, result.dtype(), wanted);
}

/// As NumPy orders its loops, whose labels are the output's and then the others alphabetically.
Order result_order(Tracer& t, std::span<const Factor> factors, Labels space, std::size_t kept) {
  std::ranges::sort(std::span(space).subspan(kept));
  std::vector<Array> aligned;
  for (const Factor& factor : factors) aligned.push_back(align(t, factor, space));
  return order_among(common_order(t, aligned, std::ssize(space)), row_major(kept));
}

/// The result follows the factors in memory, unless it is one of the pairs that `optimize` takes.
Array contract(Tracer& t, std::span<const Factor> factors, const Labels& output, DType dtype,
               bool paired) {
  Labels space = output;
  for (const char label : all_labels(factors))
    if (!has(space, label)) space += label;
  std::vector<Array> aligned;
  std::vector<Shape> shapes;
  for (const Factor& factor : factors)
    shapes.push_back(aligned.emplace_back(align(t, factor, space)).shape());
  if (factors.size() == 1 && space == output) return aligned.front();

  const Shape whole = broadcast(t, shapes);
  const Order order =
      paired ? row_major(output.size()) : result_order(t, factors, space, output.size());
  if (factors.size() == 2 && is_inexact(dtype) &&
      promote(aligned[0].dtype(), aligned[1].dtype()) == dtype)
    if (auto product = as_matmul(t, aligned[0], aligned[1], whole, order)) return *product;
  for (Array& array : aligned) array = array.view(whole, stretch(t, array.shape(), whole));
  const Shape kept(whole.begin(), whole.begin() + std::ssize(output));
  const Shape summed(whole.begin() + std::ssize(output), whole.end());
  const bool boolean = dtype == DType::b8;
  return t.compute(dtype, kept, order, [&](const Index& outer) {
    const auto term = [&](Index index) {
      index.insert(index.begin(), outer.begin(), outer.end());
      Expr product = aligned.front().at(index).cast(dtype);
      for (const Array& array : std::span(aligned).subspan(1))
        product = Expr(boolean ? Prim::bit_and : Prim::mul, {product, array.at(index).cast(dtype)});
      return product;
    };
    return sum_of_products(t, dtype, summed, term);
  });
}

/// Replaces the first two factors by their product, summed over what nothing later needs.
void contract_first_pair(Tracer& t, std::vector<Factor>& factors, const Labels& output,
                         DType dtype) {
  const auto pair = std::span(factors).first(2);
  const Labels needed = output + all_labels(std::span(factors).subspan(2));
  Labels kept;
  for (const char label : all_labels(pair))
    if (has(needed, label) && !has(kept, label)) kept += label;
  factors[1] = {contract(t, pair, kept, dtype, true), kept};
  factors.erase(factors.begin());
}

Value einsum(Tracer& t, Args a) {
  std::string text = to_text(t, a[0], "the subscripts of np.einsum");
  std::erase(text, ' ');
  const Quiet quiet(t);
  const std::size_t arrow = text.find("->");
  std::vector<Factor> factors = read_factors(t, text.substr(0, arrow), *a[1].items());
  const Labels output = read_output(
      t, arrow == std::string::npos ? std::nullopt : std::optional(text.substr(arrow + 2)),
      all_labels(factors));
  DType dtype = DType::b8;
  for (const Factor& factor : factors) dtype = promote(dtype, factor.array.dtype());
  // Where NumPy rounds its totals depends on which of its loops it picks.
  if (dtype == DType::f16) t.refuse("np.einsum cannot be compiled for float16");
  const bool pairwise = !a[3].as<Number>() || to_flag(t, a[3]);
  while (pairwise && factors.size() > 2) contract_first_pair(t, factors, output, dtype);
  return deliver_exactly(
      t, result(t, contract(t, factors, output, dtype, pairwise && factors.size() > 1)), a[2]);
}

}  // namespace

void define_einsum(Table& table) {
  table["einsum"] = Native{"subscripts, *operands, out=None, optimize=False", einsum};
}

}  // namespace triode::numpy
