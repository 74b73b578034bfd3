// DaCe's library nodes. Products become sums over nests, which LiftEinsum hands to BLAS.

#include <numeric>

#include "frame.hpp"

namespace triode::sdfg {
namespace {

using Ports = std::map<std::string, Port>;

/// An operand, with a letter for each of its axes.
struct Lettered {
  Elements array;
  std::string letters;
};

class Library {
 public:
  Library(Frame& frame, const Json& node, const Ports& inputs, const Ports& outputs)
      : frame_(frame), builder_(frame.builder), node_(node), inputs_(inputs), outputs_(outputs) {}

  void emit() {
    const std::string path = text(field(node_, "classpath"));
    const std::string kind = path.substr(path.rfind('.') + 1);
    if (outputs_.size() == 1) {
      if (kind == "MatMul" || kind == "Gemm" || kind == "BatchedMatMul") return product("_a", "_b");
      if (kind == "Gemv") return product("_A", "_x");
      if (kind == "Dot")
        return contract({{input("_x").squeezed(), "k"}, {input("_y").squeezed(), "k"}}, "");
      if (kind == "Einsum") return einsum();
      if (kind == "Reduce") return reduce();
      if (kind == "Transpose") return contract({{of_rank(input("_inp"), 2), "ij"}}, "ji");
      if (kind == "TensorTranspose") return permute();
      if (kind == "TensorDot") return tensordot();
      if (kind == "Axpy") return add_product({{input("_x").squeezed(), "i"}}, "_y", "a");
      if (kind == "Ger")
        return add_product({{input("_x").squeezed(), "i"}, {input("_y").squeezed(), "j"}}, "_A",
                           "alpha");
      if (kind == "CopyLibraryNode" && inputs_.size() == 1)
        return fill(elements(inputs_.begin()->second).squeezed());
      if (kind == "FillLibraryNode") return fill(std::nullopt);
    }
    builder_.refuse("the library node '{}' is not supported; expand it in DaCe first", path);
  }

 private:
  Elements elements(const Port& port) const {
    if (!std::holds_alternative<Elements>(port.what))
      builder_.refuse("a library node cannot use a stream");
    return std::get<Elements>(port.what);
  }

  Elements input(const std::string& name) const {
    if (!inputs_.contains(name)) builder_.refuse("its connector '{}' has no edge", name);
    return elements(inputs_.at(name));
  }

  const Port& output() const { return outputs_.begin()->second; }
  dace::Code code() const { return dace::Code(frame_.surroundings()); }

  /// With axes of one element dropped from the front, or added there, until it has so many.
  Elements of_rank(const Elements& array, std::size_t rank) const {
    std::vector<int> kept(array.shape.size());
    std::iota(kept.begin(), kept.end(), 0);
    for (std::size_t k = 0; k < kept.size() && kept.size() > rank;)
      array.shape[kept[k]] == 1 ? void(kept.erase(kept.begin() + k)) : void(++k);
    if (kept.size() > rank)
      builder_.refuse("an operand has {} axes where {} are expected", kept.size(), rank);
    kept.insert(kept.begin(), rank - kept.size(), -1);
    Shape shape;
    for (const int axis : kept) shape.push_back(axis < 0 ? 1 : array.shape[axis]);
    return {array.dtype, shape, [array, kept](const Index& index) {
              Index full(array.shape.size());
              for (std::size_t k = 0; k < kept.size(); ++k)
                if (kept[k] >= 0) full[kept[k]] = index[k];
              return array.at(full);
            }};
  }

  Typed factor(const char* key, const char* otherwise) const {
    return frame_.evaluate(Frame::expression(text(attribute(node_, key), otherwise)));
  }

  /// result = alpha * (the sum of products) + beta * what was there.
  void contract(std::vector<Lettered> operands, const std::string& letters) const {
    const Elements result = of_rank(elements(output()), letters.size());
    std::map<char, Sym> extents;
    for (Lettered& operand : operands) {
      operand.array = of_rank(operand.array, operand.letters.size());
      for (std::size_t k = 0; k < operand.letters.size(); ++k)
        if (!extents.contains(operand.letters[k]) || extents[operand.letters[k]] == 1)
          extents[operand.letters[k]] = operand.array.shape[k];
    }
    std::string summed;
    Shape depth;
    for (const auto& [letter, extent] : extents)
      if (letters.find(letter) == std::string::npos) summed += letter, depth.push_back(extent);
    const auto term = [&](const Index& point) {
      std::optional<Expr> total;
      for (const auto& [array, own] : operands) {
        Index index;
        for (const char letter : own)
          index.push_back(array.shape[index.size()] == 1 ? 0
                                                         : point[(letters + summed).find(letter)]);
        const Expr value = Expr(array.at(index)).cast(result.dtype);
        total = total ? *total * value : value;
      }
      return *total;
    };
    const Expr alpha = dace::converted(factor("alpha", "1"), result.dtype);
    const Expr beta = dace::converted(factor("beta", "0"), result.dtype);
    const std::string& name = outputs_.begin()->first;
    const Elements old = inputs_.contains(name) ? of_rank(input(name), letters.size()) : result;
    // The result may be one of the operands.
    const Container sums = builder_.temporary(result.dtype, Layout::dense(result.shape));
    builder_.nest(Nest::Kind::map, result.shape, {}, [&](const Index& outer) {
      if (summed.empty()) return builder_.emit(Tasklet{{sums, outer}, term(outer)});
      const Memlet sum{builder_.temporary(result.dtype)};
      builder_.emit(Tasklet{sum, Expr::number(0, result.dtype)});
      builder_.nest(
          Nest::Kind::reduce, depth, {},
          [&](Index point) {
            point.insert(point.begin(), outer.begin(), outer.end());
            builder_.emit(
                Tasklet{sum, term(point), result.dtype == DType::b8 ? Prim::bit_or : Prim::add});
          },
          Nest::Order::open);
      builder_.emit(Tasklet{{sums, outer}, Expr(sum)});
    });
    builder_.nest(Nest::Kind::map, result.shape, {}, [&](const Index& k) {
      Expr value(Memlet{sums, k});
      if (alpha != Expr::number(1, result.dtype)) value = alpha * value;
      Index there = k;
      for (std::size_t axis = 0; axis < k.size(); ++axis)
        there[axis] = old.shape[axis] == 1 ? 0 : k[axis];
      if (beta != Expr::number(0, result.dtype))
        value = value + beta * Expr(old.at(there)).cast(result.dtype);
      code().store(result.at(k), {value}, output().resolution);
    });
  }

  /// The ranks choose between a dot product, a matrix with a vector, and stacks of matrices.
  void product(const char* left, const char* right) const {
    Elements a = input(left);
    Elements b = input(right);
    Elements c = elements(output());
    const std::size_t wanted = c.squeezed().shape.size();
    // A subset has all the axes of its array, even those that a subscript has fixed.
    const auto fits = [&] {
      return a.shape.size() > 1 && b.shape.size() > 1 &&
             (attribute(node_, "transA") == true || attribute(node_, "transB") == true ||
              a.shape.back() == b.shape[b.shape.size() - 2] ||
              (a.shape.back() != 1 && b.shape[b.shape.size() - 2] != 1));
    };
    if (a.squeezed().shape.size() + b.squeezed().shape.size() != wanted &&
        !(fits() && a.shape.size() == 2 && b.shape.size() == 2))
      a = of_rank(a, std::max<std::size_t>(a.squeezed().shape.size(), 1)),
      b = of_rank(b, std::max<std::size_t>(b.squeezed().shape.size(), 1));
    const auto letters = [&](const Elements& x, const char* plain, const char* turned,
                             const char* flag) -> std::string {
      if (x.shape.size() == 1) return "k";
      return std::string("abcdefgh").substr(10 - std::min<std::size_t>(x.shape.size(), 10)) +
             (attribute(node_, flag) == true ? turned : plain);
    };
    const std::string first = letters(a, "ik", "ki", "transA");
    const std::string second = letters(b, "kj", "jk", "transB");
    std::string kept;
    for (const char letter : std::string_view("abcdefghij"))
      if ((first + second).find(letter) != std::string::npos) kept += letter;
    contract({{a, first}, {b, second}}, kept);
  }

  void einsum() const {
    std::string formula = text(attribute(node_, "einsum_str"));
    std::erase(formula, ' ');
    const std::size_t arrow = formula.find("->");
    std::vector<Lettered> operands;
    std::size_t at = 0;
    for (const auto& [name, port] : inputs_) {
      const std::size_t end = formula.find_first_of(",-", at);
      if (arrow == std::string::npos || at > arrow)
        builder_.refuse("'{}' does not suit its operands", formula);
      operands.push_back({elements(port), formula.substr(at, end - at)});
      at = end + 1;
    }
    contract(operands, formula.substr(arrow + 2));
  }

  void permute() const {
    std::string from;
    std::string to;
    for (const Json& axis : attribute(node_, "axes"))
      from += static_cast<char>('a' + from.size()), to += static_cast<char>('a' + id_in(axis));
    contract({{input("_inp_tensor"), from}}, to);
  }

  void tensordot() const {
    std::array<Lettered, 2> operands{{{input("_left_tensor"), ""}, {input("_right_tensor"), ""}}};
    std::string kept;
    for (const int side : {0, 1}) {
      const Json& summed = attribute(node_, side == 0 ? "left_axes" : "right_axes");
      for (int axis = 0; axis < std::ssize(operands[side].array.shape); ++axis) {
        const auto found = std::find_if(summed.begin(), summed.end(),
                                        [&](const Json& x) { return id_in(x) == axis; });
        if (found == summed.end()) kept += static_cast<char>('a' + kept.size());
        operands[side].letters +=
            found == summed.end() ? kept.back()
                                  : static_cast<char>('A' + std::distance(summed.begin(), found));
      }
    }
    std::string ordered;
    for (const Json& axis : attribute(node_, "permutation")) ordered += kept.at(id_in(axis));
    contract({operands[0], operands[1]}, ordered.empty() ? kept : ordered);
  }

  /// result = old + scale * the outer product of the vectors.
  void add_product(const std::vector<Lettered>& vectors, const char* old, const char* scale) const {
    const Elements result = of_rank(elements(output()), vectors.size());
    const Elements before = of_rank(input(old), vectors.size());
    const Expr times = dace::converted(factor(scale, "1"), result.dtype);
    builder_.nest(Nest::Kind::map, result.shape, {}, [&](const Index& k) {
      Expr term = times;
      for (std::size_t axis = 0; axis < k.size(); ++axis)
        term = term * Expr(of_rank(vectors[axis].array, 1).at({k[axis]})).cast(result.dtype);
      code().store(result.at(k), {Expr(before.at(k)).cast(result.dtype) + term},
                   output().resolution);
    });
  }

  /// With a copy of `source`, or else with the node's value.
  void fill(const std::optional<Elements>& source) const {
    const Elements result = elements(output()).squeezed();
    if (source && source->shape.size() != result.shape.size())
      builder_.refuse("a copy that reshapes is not supported; expand it in DaCe first");
    builder_.nest(Nest::Kind::map, result.shape, {}, [&](const Index& k) {
      code().store(result.at(k), source ? Typed{Expr(source->at(k))} : factor("value", "0"),
                   output().resolution);
    });
  }

  void reduce() const {
    if (inputs_.size() != 1) builder_.refuse("a reduction has one input");
    const Elements source = elements(inputs_.begin()->second);
    const Json& axes = attribute(node_, "axes");
    const auto is_reduced = [&](int axis) {
      return axes.is_null() ||
             std::ranges::any_of(axes, [&](const Json& x) { return id_in(x) == axis; });
    };
    std::array<Shape, 2> shapes;
    for (int axis = 0; axis < std::ssize(source.shape); ++axis)
      if (is_reduced(axis) || source.shape[axis] != 1)
        shapes[is_reduced(axis) ? 1 : 0].push_back(source.shape[axis]);
    const Elements result = of_rank(elements(output()), shapes[0].size());
    const auto lambda = std::make_shared<const Node>(
        Frame::expression(text(attribute(node_, "wcr"), "lambda a, b: a")));
    const bool starts = !attribute(node_, "identity").is_null();
    builder_.nest(Nest::Kind::map, shapes[0], {}, [&](const Index& outer) {
      const Memlet total{builder_.temporary(result.dtype)};
      code().store(total, starts ? factor("identity", "0") : Typed{Expr(result.at(outer))},
                   nullptr);
      const bool commutes = lambda->kind == Kind::lambda && lambda->children[0].size() == 2 &&
                            dace::reduction_of(*lambda, result.dtype);
      builder_.nest(
          commutes ? Nest::Kind::reduce : Nest::Kind::loop, shapes[1], {},
          [&](const Index& inner) {
            Index point;
            std::array next{outer.begin(), inner.begin()};
            for (int axis = 0; axis < std::ssize(source.shape); ++axis)
              point.push_back(is_reduced(axis)          ? *next[1]++
                              : source.shape[axis] == 1 ? 0
                                                        : *next[0]++);
            code().store(total, {Expr(source.at(point))}, lambda);
          },
          commutes ? Nest::Order::pairwise : Nest::Order::fixed);
      code().store(result.at(outer), {Expr(total)}, nullptr);
    });
  }

  Frame& frame_;
  Builder& builder_;
  const Json& node_;
  const Ports& inputs_;
  const Ports& outputs_;
};

}  // namespace

void emit_library_node(Frame& frame, const Json& node, const Ports& inputs, const Ports& outputs) {
  Library(frame, node, inputs, outputs).emit();
}

}  // namespace triode::sdfg
