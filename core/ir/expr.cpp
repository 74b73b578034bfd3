#include <triode/ir/expr.hpp>

#include <cmath>
#include <map>

namespace triode {

struct Expr::Node {
  Kind kind;
  DType dtype;
  Scalar constant{};
  Sym symbolic{};
  std::optional<Memlet> load{};
  Prim prim{};
  Maths maths{};
  const ScalarFunction* function = nullptr;
  std::vector<Expr> operands{};
  int cost = 0;
  int depth = 0;
  /// It is set only while one Expr alone holds the node.
  mutable Span origin{};
};

namespace {

constexpr int cost_limit = 1 << 24;
/// Everything that walks an expression recurses.
constexpr int depth_limit = 10'000;

void check_operands(Prim prim, const std::vector<Expr>& operands) {
  if (prim == Prim::cast) fail("a cast is written with the name of its type");
  if (prim == Prim::extension) fail("a plugin's function is given by its definition");
  if (std::ssize(operands) != arity(prim))
    fail("'{}' takes {} operands, not {}", prim, arity(prim), operands.size());
  const DType type = operands.back().dtype();
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const DType expected = prim == Prim::select && k == 0 ? DType::b8 : type;
    if (operands[k].dtype() != expected)
      fail("'{}' needs {} here, not {}", prim, expected, operands[k].dtype());
  }
  if (!accepts(prim, type)) fail("'{}' does not take {}", prim, type);
}

/// The largest factor by which a term scales its symbols, and whether it has a power of one.
struct Growth {
  double scale = 1;
  bool power = false;
};

Growth growth_of(const Term& term, int depth) {
  Growth total{std::fabs(static_cast<double>(term.coefficient))};
  FlatSet<Symbol> seen;
  for (const Atom& factor : term.factors) {
    if (factor.is_condition()) continue;
    total.power = total.power || seen.intersects(factor.symbols());
    seen.merge(factor.symbols());
    if (depth == 0) continue;
    double scale = 1;
    for (const Sym& operand : factor.operands()) {
      for (const Term& inner : operand.terms()) {
        const Growth part = growth_of(inner, depth - 1);
        scale = std::max(scale, part.scale);
        total.power = total.power || part.power;
      }
    }
    total.scale *= scale;
  }
  return total;
}

/// Symbolic rules for division and order assume that nothing wraps, and in a hash things do. A
/// product of different sizes and indices is bounded by memory, at about 2^40. A power is not, so
/// it may be scaled by `most_for_power` only.
bool may_wrap(const Sym& value, double most_for_power) {
  constexpr int depth = 3;
  const auto is_large = [&](const Term& term) {
    const auto [scale, power] = growth_of(term, depth);
    return scale > (power ? most_for_power : 0x1p22);
  };
  return std::fabs(static_cast<double>(value.offset())) > 0x1p40 ||
         std::ranges::any_of(value.terms(), is_large);
}

/// It has three or more factors, of which some repeat. The index of an array can make it wrap.
bool is_cube(const Term& term) { return term.factors.size() >= 3 && growth_of(term, 0).power; }

enum class Wrapping : bool { impossible, possible };

std::optional<Sym> fold_symbolic(Prim prim, std::span<const Expr> operands, Wrapping wrapping) {
  if (!std::ranges::all_of(operands, &Expr::symbolic)) return std::nullopt;
  const Sym& a = *operands.front().symbolic();
  const Sym& b = *operands.back().symbolic();
  if (operands.back().dtype() == DType::b8) {
    if (prim == Prim::bit_and) return a && b;
    if (prim == Prim::bit_or) return a || b;
    return prim == Prim::invert ? std::optional(!a) : std::nullopt;
  }
  switch (prim) {
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::neg: return -a;
    case Prim::select: return select(a, *operands[1].symbolic(), b);
    case Prim::mul:
      // Repeated squaring would otherwise multiply out without bound.
      return a.terms().size() * b.terms().size() <= 32 ? std::optional(a * b) : std::nullopt;
    default: break;
  }
  // Division cancels factors, so it may have none. Sizes such as 3 * n^3 must still be comparable.
  const double most_for_power = prim == Prim::floor_div || prim == Prim::mod ? 1 : 256;
  if (wrapping == Wrapping::possible &&
      (may_wrap(a, most_for_power) || may_wrap(b, most_for_power)))
    return std::nullopt;
  switch (prim) {
    case Prim::floor_div: return floor_div(a, b);
    case Prim::mod: return mod(a, b);
    case Prim::min: return min(a, b);
    case Prim::max: return max(a, b);
    case Prim::abs: return max(a, -a);
    case Prim::eq: return equal(a, b);
    case Prim::ne: return !equal(a, b);
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    default: return std::nullopt;
  }
}

/// Rules that change no bit of the result. `x + 0.0` is not one: it changes the sign of -0.0.
std::optional<Expr> fold_identity(Prim prim, const std::vector<Expr>& operands) {
  const Expr& a = operands.front();
  const Expr& b = operands.back();
  const auto equals = [](const Expr& e, double n) { return e == Expr::number(n, e.dtype()); };
  if (prim == Prim::select && a.constant()) return operands[equals(a, 1) ? 1 : 2];
  if ((prim == Prim::neg || prim == Prim::invert) && a.is(prim)) return a.operand(0);
  if (prim == Prim::real && a.is(Prim::complex)) return a.operand(0);
  if (prim == Prim::imag && a.is(Prim::complex)) return a.operand(1);
  if (is_complex(a.dtype()) || (!a.constant() && !b.constant())) return std::nullopt;
  if ((prim == Prim::mul || prim == Prim::div) && equals(b, 1)) return a;
  if (prim == Prim::mul && equals(a, 1)) return b;
  if (prim == Prim::add && is_integer(a.dtype()) && equals(a, 0)) return b;
  if (prim == Prim::add && is_integer(a.dtype()) && equals(b, 0)) return a;
  if (a.dtype() == DType::b8 && (prim == Prim::bit_and || prim == Prim::bit_or)) {
    const Expr& known = a.constant() ? a : b;
    const Expr& other = a.constant() ? b : a;
    return equals(known, prim == Prim::bit_and ? 1 : 0) ? other : known;
  }
  return std::nullopt;
}

}  // namespace

Expr::Expr(Node node) {
  for (const Expr& operand : node.operands)
    node.depth = std::max(node.depth, operand.node_->depth + 1);
  if (node.depth > depth_limit) fail("an expression is more than {} operations deep", depth_limit);
  node_ = std::make_shared<const Node>(std::move(node));
}

Expr::Expr(const Scalar& value) {
  const bool symbolic = value.dtype == DType::i64 || value.dtype == DType::b8;
  node_ = std::make_shared<const Node>(Node{.kind = symbolic ? Kind::symbolic : Kind::constant,
                                            .dtype = value.dtype,
                                            .constant = symbolic ? Scalar{} : value,
                                            .symbolic = symbolic ? value.integer : 0});
}

Expr::Expr(const Sym& value)
    : Expr(Node{.kind = Kind::symbolic, .dtype = DType::i64, .symbolic = value}) {}

Expr::Expr(Memlet element)
    : Expr(Node{.kind = Kind::load,
                .dtype = element.container.dtype(),
                .load = element,
                .cost = element.index.empty() ? 0 : 1}) {}

Expr Expr::condition(const Sym& holds) {
  return Expr(Node{.kind = Kind::symbolic, .dtype = DType::b8, .symbolic = !equal(holds, 0)});
}

Expr::Expr(Prim prim, std::vector<Expr> operands, Maths maths) {
  check_operands(prim, operands);
  const DType type = operands.back().dtype();
  const DType result = result_type(prim, type);
  if (type == DType::f16) {
    for (Expr& operand : operands)
      if (operand.dtype() == type) operand = operand.cast(DType::f32);
    *this = Expr(prim, std::move(operands), maths).cast(result);
  } else if (std::ranges::all_of(operands,
                                 [](const Expr& e) { return e.constant().has_value(); })) {
    std::vector<Scalar> values;
    for (const Expr& operand : operands) values.push_back(*operand.constant());
    *this = Expr(evaluate(prim, values, maths));
  } else if (const auto value = fold_symbolic(prim, operands, Wrapping::possible)) {
    *this = result == DType::b8 ? condition(*value) : Expr(*value);
  } else if (const auto same = fold_identity(prim, operands)) {
    *this = *same;
  } else {
    // A small constant power is a few multiplications.
    const std::optional<Scalar> last = operands.back().constant();
    const bool small = prim == Prim::pow && maths == Maths::numpy && last &&
                       last->cast(DType::i8).cast(type) == *last;
    int total = triode::cost(small ? Prim::mul : prim, type);
    for (const Expr& operand : operands) total = std::min(total + operand.cost(), cost_limit);
    *this = Expr(Node{.kind = Kind::apply,
                      .dtype = result,
                      .prim = prim,
                      .maths = maths,
                      .operands = std::move(operands),
                      .cost = total});
  }
}

Expr::Expr(const ScalarFunction& function, std::vector<Expr> operands) {
  std::vector<DType> types;
  std::vector<Scalar> values;
  int total = function.cost;
  for (const Expr& operand : operands) {
    types.push_back(operand.dtype());
    if (const auto value = operand.constant()) values.push_back(*value);
    total = std::min(total + operand.cost(), cost_limit);
  }
  const std::optional<DType> result = types.empty() ? std::nullopt : function.type(types);
  if (!result) fail("'{}' does not take ({})", function.name, join(types));
  *this = values.size() == operands.size() ? Expr(function.evaluate(values).cast(*result))
                                           : Expr(Node{.kind = Kind::apply,
                                                       .dtype = *result,
                                                       .prim = Prim::extension,
                                                       .function = &function,
                                                       .operands = std::move(operands),
                                                       .cost = total});
}

Expr Expr::cast(DType to) const {
  if (to == dtype()) return *this;
  if (const auto value = constant()) return Expr(value->cast(to));
  if (symbolic() && to == DType::i64) return Expr(*symbolic());
  if (symbolic() && to == DType::b8) return condition(*symbolic());
  return Expr(Node{.kind = Kind::apply,
                   .dtype = to,
                   .prim = Prim::cast,
                   .operands = {*this},
                   .cost = cost() + 1});
}

std::optional<Sym> Expr::as_size() const {
  const Expr folded = transform([](const Expr& part) {
    if (part.kind() != Kind::apply) return part;
    const auto value = fold_symbolic(part.prim(), part.operands(), Wrapping::impossible);
    return !value ? part : part.dtype() == DType::b8 ? condition(*value) : Expr(*value);
  });
  return folded.symbolic() ? std::optional(*folded.symbolic()) : std::nullopt;
}

Expr::Kind Expr::kind() const { return node_->kind; }
DType Expr::dtype() const { return node_->dtype; }
Prim Expr::prim() const { return node_->prim; }
Maths Expr::maths() const { return node_->maths; }
const ScalarFunction* Expr::function() const { return node_->function; }
int Expr::cost() const { return node_->cost; }
const Span& Expr::origin() const { return node_->origin; }
std::span<const Expr> Expr::operands() const { return node_->operands; }
const Memlet* Expr::load() const { return node_->load ? &*node_->load : nullptr; }
const Sym* Expr::symbolic() const { return kind() == Kind::symbolic ? &node_->symbolic : nullptr; }

std::optional<Scalar> Expr::constant() const {
  if (kind() == Kind::constant) return node_->constant;
  if (symbolic() && symbolic()->constant()) return Scalar{dtype(), symbolic()->offset()};
  return std::nullopt;
}

Expr Expr::from(const Span& origin) const {
  // A part that is shared stays so.
  std::map<const Node*, Expr> shared;
  const auto marked = [&](const Expr& part, const auto& self) -> Expr {
    if (part.kind() != Kind::apply || part.origin()) return part;
    const bool is_shared = part.node_.use_count() > 1;
    if (const auto known = shared.find(part.node_.get()); known != shared.end())
      return known->second;
    std::vector<Expr> operands;
    for (const Expr& operand : part.operands()) operands.push_back(self(operand, self));
    Node node = *part.node_;
    node.operands = std::move(operands);
    node.origin = origin;
    Expr copy(std::move(node));
    if (is_shared) shared.emplace(part.node_.get(), copy);
    return copy;
  };
  return origin ? marked(*this, marked) : *this;
}

Expr Expr::in_place_of(const Expr& replaced, Expr made) {
  if (!replaced.origin() || made.kind() != Kind::apply || made.origin()) return made;
  const auto is_marked = [](const Expr& part) {
    return part.kind() != Kind::apply || part.origin();
  };
  if (made.node_.use_count() > 1 || !std::ranges::all_of(made.operands(), is_marked))
    return made.from(replaced.origin());
  made.node_->origin = replaced.origin();
  return made;
}

void Expr::each_leaf(const std::function<void(const Expr&)>& visit) const {
  if (kind() != Kind::apply) visit(*this);
  for (const Expr& operand : operands()) operand.each_leaf(visit);
}

void Expr::each_load(const std::function<void(const Memlet&)>& visit) const {
  if (load()) visit(*load());
  for (const Expr& operand : operands()) operand.each_load(visit);
}

bool Expr::holds(const std::function<bool(const Expr&)>& test) const {
  return test(*this) ||
         std::ranges::any_of(operands(), [&](const Expr& operand) { return operand.holds(test); });
}

Expr Expr::with_loads(const std::function<Expr(const Memlet&)>& change) const {
  return transform([&](const Expr& part) { return part.load() ? change(*part.load()) : part; });
}

Expr Expr::transform(const std::function<Expr(const Expr&)>& change) const {
  std::vector<Expr> changed;
  bool same = true;
  for (const Expr& operand : operands()) {
    changed.push_back(operand.transform(change));
    same = same && changed.back().node_ == operand.node_;
  }
  return in_place_of(*this, change(same ? *this : with_operands(std::move(changed))));
}

Expr Expr::with_operands(std::vector<Expr> operands) const {
  if (is(Prim::cast)) return in_place_of(*this, operands.front().cast(dtype()));
  if (function()) return in_place_of(*this, {*function(), std::move(operands)});
  Expr result(prim(), std::move(operands), maths());
  // A product of data may wrap, and still may when the data turn out to be indices. Formulas are
  // taken not to, so it is hidden from their rules behind a conversion.
  const bool wraps = (is(Prim::mul) || is(Prim::pow)) && dtype() == DType::i64 &&
                     result.symbolic() && std::ranges::any_of(result.symbolic()->terms(), is_cube);
  return in_place_of(*this, wraps ? result.cast(DType::u64).cast(DType::i64) : std::move(result));
}

bool Expr::operator==(const Expr& other) const {
  const Node& a = *node_;
  const Node& b = *other.node_;
  return &a == &b ||
         (a.kind == b.kind && a.dtype == b.dtype && a.cost == b.cost && a.prim == b.prim &&
          a.maths == b.maths && a.function == b.function && a.constant == b.constant &&
          a.symbolic == b.symbolic && a.load == b.load && a.operands == b.operands);
}

}  // namespace triode
