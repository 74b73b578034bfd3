// The strings of an SDFG: Python, and SymPy's expressions, which parse as Python once their marks
// of type are gone.

#include <cctype>

#include "frame.hpp"

namespace triode::sdfg {
namespace {

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Without the `$` of a symbol, and with `1.5f32` and `(1 + 2j)c64` as calls of their types.
std::string unmarked(const std::string& text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '$') continue;
    std::size_t start = plain.size();
    while (start > 0 && (is_word(plain[start - 1]) || plain[start - 1] == '.')) --start;
    const bool follows_number = start < plain.size()
                                    ? std::isdigit(static_cast<unsigned char>(plain[start])) != 0
                                    : plain.ends_with(')');
    std::size_t end = at;
    while (end < text.size() && is_word(text[end])) ++end;
    const std::optional<DType> dtype = follows_number && plain.compare(start, 2, "0x") != 0
                                           ? parse_dtype(text.substr(at, end - at))
                                           : std::nullopt;
    if (!dtype) {
      plain += text[at];
      continue;
    }
    if (start < plain.size() && is_float(*dtype))
      plain = format("{}{}({})", plain.substr(0, start), numpy_name(*dtype), plain.substr(start));
    at = end - 1;
  }
  return plain;
}

Node without_declarations(Node node) {
  if (node.kind == Kind::call && node.size() > 1 &&
      (node[0].text == "symbol" || node[0].text == "SymExpr"))
    return without_declarations(node[1]);
  for (Node& child : node.children) child = without_declarations(std::move(child));
  return node;
}

/// Division is exact until something rounds it.
struct Fraction {
  Sym top;
  Sym bottom = 1;

  Sym floor() const { return floor_div(top, bottom); }
};

class Symbolic {
 public:
  explicit Symbolic(Frame& frame) : frame_(frame) {}

  Fraction operator()(const Node& node) const {
    if (node.kind == Kind::unary && node.text == "-") {
      const Fraction x = (*this)(node[0]);
      return {-x.top, x.bottom};
    }
    if (node.kind == Kind::binary) return binary(node);
    return node.kind == Kind::call && node.size() > 1 ? call(node) : as_code(node);
  }

 private:
  Fraction as_code(const Node& node) const {
    return {frame_.builder.symbol(frame_.evaluate(node).expr)};
  }

  Fraction binary(const Node& node) const {
    const std::string& sign = node.text;
    if (std::string_view(" + - * / // % ").find(" " + sign + " ") == std::string_view::npos)
      return as_code(node);
    const auto [a, b] = (*this)(node[0]);
    const auto [c, d] = (*this)(node[1]);
    if (sign == "+") return {a * d + c * b, b * d};
    if (sign == "-") return {a * d - c * b, b * d};
    if (sign == "*") return {a * c, b * d};
    if (sign == "/") return {a * d, b * c};
    return sign == "//" ? Fraction{floor_div(a * d, b * c)} : Fraction{mod(a * d, b * c), b * d};
  }

  Fraction call(const Node& node) const {
    const std::string& name = node[0].text;
    const auto whole = [&](std::size_t k) { return (*this)(node[k]).floor(); };
    if (name == "floor") return {whole(1)};
    if (name == "ceiling") {
      const Fraction x = (*this)(node[1]);
      return {-floor_div(-x.top, x.bottom)};
    }
    if (name == "Abs") return {max(whole(1), -whole(1))};
    if (name == "Min" || name == "Max") {
      Sym best = whole(1);
      for (std::size_t k = 2; k < node.size(); ++k)
        best = name == "Min" ? min(best, whole(k)) : max(best, whole(k));
      return {best};
    }
    if (node.size() == 3 && name == "Mod") return {mod(whole(1), whole(2))};
    if (node.size() == 3 && (name == "int_floor" || name == "__int_floor"))
      return {floor_div(whole(1), whole(2))};
    if (node.size() == 3 && name == "int_ceil") return {-floor_div(-whole(1), whole(2))};
    return as_code(node);
  }

  Frame& frame_;
};

void collect(const Node& node, NameSet& names) {
  if (node.kind == Kind::name) names.insert(node.text);
  for (const Node& child : std::span(node.children).subspan(node.kind == Kind::call ? 1 : 0))
    collect(child, names);
}

}  // namespace

NameSet names_in(const Node& node) {
  NameSet names;
  collect(node, names);
  return names;
}

Node Frame::statements(const std::string& text) {
  return without_declarations(python::parse(
      std::make_shared<const SourceFile>(SourceFile{"<code>", unmarked(text) + "\n"})));
}

Node Frame::expression(const std::string& text) {
  Node block = statements(text);
  if (block.size() != 1 || block[0].kind != Kind::expression)
    fail("'{}' is not an expression", text);
  return block[0][0];
}

Sym Frame::symbolic(const Json& value) {
  return builder.simplify(Symbolic(*this)(expression(text(value))).floor());
}

Subset Frame::subset(const Json& value) {
  Subset ranges;
  for (const Json& index : field(value, "indices")) ranges.push_back({symbolic(index), 1});
  for (const Json& range : field(value, "ranges")) {
    if (text(field(range, "tile"), "1") != "1")
      builder.refuse("a range with tiles is not supported");
    const Sym begin = symbolic(field(range, "start"));
    const Sym step = symbolic(field(range, "step"));
    const bool single = field(range, "start") == field(range, "end");
    ranges.push_back(
        {begin, single ? 1 : floor_div(symbolic(field(range, "end")) - begin, step) + 1, step});
  }
  return ranges;
}

dace::Surroundings Frame::surroundings() {
  const auto look_up = [this](const std::string& name) -> std::optional<Port> {
    if (known_.contains(name)) return Port{known_.at(name)};
    if (std::optional<Port> found = constant(name)) return found;
    if (attribute(graph, "_arrays").contains(name))
      return stream(name) ? Port{*stream(name)} : Port{data(name).elements};
    const std::optional<Typed> symbol = value(name);
    return symbol ? std::optional(Port{*symbol}) : std::nullopt;
  };
  return {builder, look_up};
}

}  // namespace triode::sdfg
