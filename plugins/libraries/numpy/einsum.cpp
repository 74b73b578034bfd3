// np.einsum: a map over the output's labels around a reduction over the others.

#include <cctype>

#include "numpy.hpp"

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
  return factor.array.view(shape, [labels = factor.labels, space](const Index& index) {
    Index own;
    for (const char label : labels) own.push_back(index[space.find(label)]);
    return own;
  });
}

Array contract(Tracer& t, std::span<const Factor> factors, const Labels& output, DType dtype) {
  Labels space = output;
  for (const char label : all_labels(factors))
    if (!has(space, label)) space += label;
  std::vector<Array> aligned;
  std::vector<Shape> shapes;
  for (const Factor& factor : factors)
    shapes.push_back(aligned.emplace_back(align(t, factor, space)).shape());
  if (factors.size() == 1 && space == output) return aligned.front();

  const Shape whole = broadcast(t, shapes);
  for (Array& array : aligned) array = array.view(whole, stretch(t, array.shape(), whole));
  const Shape kept(whole.begin(), whole.begin() + std::ssize(output));
  const Shape summed(whole.begin() + std::ssize(output), whole.end());
  const bool boolean = dtype == DType::b8;
  return t.compute(dtype, kept, {}, [&](const Index& outer) {
    const auto term = [&](Index index) {
      index.insert(index.begin(), outer.begin(), outer.end());
      Expr product = aligned.front().at(index).cast(dtype);
      for (const Array& array : std::span(aligned).subspan(1))
        product = Expr(boolean ? Prim::bit_and : Prim::mul, {product, array.at(index).cast(dtype)});
      return product;
    };
    return reduce(t, boolean ? Prim::bit_or : Prim::add, Expr::number(0, dtype), summed, {}, term);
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
  factors[1] = {contract(t, pair, kept, dtype), kept};
  factors.erase(factors.begin());
}

Value einsum(Tracer& t, Args a) {
  std::string text = to_text(t, a[0], "the subscripts of np.einsum");
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::vector<Factor> factors = read_factors(t, text.substr(0, arrow), *a[1].items());
  const Labels output = read_output(
      t, arrow == std::string::npos ? std::nullopt : std::optional(text.substr(arrow + 2)),
      all_labels(factors));
  DType dtype = DType::b8;
  for (const Factor& factor : factors) dtype = promote(dtype, factor.array.dtype());
  const bool pairwise = !a[3].as<Number>() || to_flag(t, a[3]);
  while (pairwise && factors.size() > 2) contract_first_pair(t, factors, output, dtype);
  return deliver_exactly(t, result(t, contract(t, factors, output, dtype)), a[2]);
}

}  // namespace

void define_einsum(Table& table) {
  table["einsum"] = Native{"subscripts, *operands, out=None, optimize=False", einsum};
}

}  // namespace triode::numpy
