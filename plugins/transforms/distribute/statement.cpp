#include "statement.hpp"

#include <triode/ir/remap.hpp>

namespace triode::distribute {
namespace {

/// A simpler expression that is congruent to `value`.
Sym unwrapped(const Sym& value, const Sym& period, const Facts& facts) {
  const auto is_period = [&](const Sym& x) {
    return facts.with(period >= 1).proves_equal(x, period);
  };
  Sym total = value.offset();
  for (const Term& term : value.terms()) {
    const Atom& atom = term.factors.front();
    const auto x = atom.operands();
    Sym part = Sym::sum(0, {term});
    if (term.factors.size() == 1 && atom.kind() == Atom::Kind::mod && is_period(x[1])) {
      part = term.coefficient * unwrapped(x[0], period, facts);
    } else if (term.factors.size() == 1 && atom.kind() == Atom::Kind::select) {
      const Sym then = unwrapped(x[1], period, facts);
      const Sym gap = then - unwrapped(x[2], period, facts);
      if (gap == 0 || is_period(gap) || is_period(-gap)) part = term.coefficient * then;
    }
    total = total + part;
  }
  return total;
}

}  // namespace

bool is_control(const Op& op) {
  if (op.regions().empty() || is_unordered(op)) return false;
  const auto is_parallel = [](const Op& part) {
    return is_a<Call, Invoke, Carry>(part) || is_unordered(part);
  };
  return op.effects().exits > 0 || holds(op, is_parallel);
}

Region with_statements(const Region& region, const Facts& given, const Change& change,
                       const std::map<Container, Container>& renamed, const Revision& revise) {
  Facts facts = given;
  const auto control = [&](const Op& op) {
    const Facts inside = op.as<Nest>() ? facts.with(op.as<Nest>()->dims) : facts;
    const Op changed = op.with_each_region([&](const Region& inner) {
      return with_statements(inner, inside, change, renamed, revise);
    });
    return (revise ? revise(op, changed, facts) : std::nullopt).value_or(Region({changed}));
  };
  std::vector<Op> ops;
  std::vector<Container> locals = region.locals();
  for (Container& local : locals)
    if (renamed.contains(local)) local = renamed.at(local);
  for (const Op& op : region.ops()) {
    const Region changed = is_control(op) ? control(op) : change(op, facts);
    ops.insert(ops.end(), changed.ops().begin(), changed.ops().end());
    locals.insert(locals.end(), changed.locals().begin(), changed.locals().end());
    if (const Sym fact = established_by(op); fact != 1) facts = facts.with(fact);
  }
  return Region(std::move(ops), std::move(locals));
}

Statement::Statement(const Op& given) : op_(given) {
  if (const auto* nest = op_.as<Nest>(); nest && nest->kind != Nest::Kind::loop) dims_ = nest->dims;
  if (const auto* call = op_.as<Call>()) join_dims(*call);
  accesses_ = footprint(op_);
  if (is_product()) {
    accesses_.back().mode = Access::Mode::reduce;
    accesses_.back().reduction = Prim::add;
  }
}

/// Gives the operands of a library node one index for each dimension that they have in common.
void Statement::join_dims(Call call) {
  const auto join = [&](Window& window, std::vector<Dim> dims) {
    Index position;
    for (const Dim& dim : dims) position.emplace_back(dim.index);
    window = {std::move(dims), window.at(position)};
  };
  const auto fresh = [](const Sym& extent) { return Dim{Symbol("i"), 0, extent}; };
  if (call.kind == "matmul" && call.inputs.size() == 2 && call.outputs.size() == 1) {
    const Window& result = call.outputs[0];
    const auto is_dense = [&](const Dim& dim) {
      const auto follows = [&](const Sym& subscript) { return subscript.slope(dim.index) == 1; };
      return std::ranges::count_if(result.memlet.index, follows) == 1;
    };
    if (result.dims.size() != 2 || !std::ranges::all_of(result.dims, is_dense)) return;
    dims_ = {fresh(result.shape()[0]), fresh(result.shape()[1]),
             fresh(call.inputs[0].shape().at(1))};
    join(call.inputs[0], {dims_[0], dims_[2]});
    join(call.inputs[1], {dims_[2], dims_[1]});
    join(call.outputs[0], {dims_[0], dims_[1]});
  } else if (takes_rows()) {
    for (const Sym& extent : call.inputs.at(0).shape()) dims_.push_back(fresh(extent));
    dims_.pop_back();
    for (auto* windows : {&call.inputs, &call.outputs}) {
      for (Window& window : *windows) {
        if (window.dims.empty()) continue;
        std::vector<Dim> dims = dims_;
        dims.push_back(fresh(window.shape().back()));
        join(window, dims);
      }
    }
  }
  op_ = op_.with(std::move(call));
}

Footprint Statement::accesses(const Container& array) const {
  Footprint some = accesses_;
  std::erase_if(some, [&](const Access& access) { return access.container() != array; });
  return some;
}

FlatSet<Container> Statement::arrays() const {
  FlatSet<Container> all;
  for (const Access& access : accesses_) all.insert(access.container());
  return all;
}

bool Statement::runs_along(const Container& array, int axis) const {
  const auto crosses = [&](const Access& access) {
    return access.dims.size() > dims_.size() && !access.anywhere &&
           access.element.index[axis].uses(access.dims.back().index);
  };
  return takes_rows() && !dims_.empty() && std::ranges::any_of(accesses(array), crosses);
}

Op Statement::over(const std::vector<Dim>& ranges) const {
  if (dims_.empty()) return op_;
  if (const auto* nest = op_.as<Nest>())
    return op_.with(Nest{nest->kind, ranges, nest->body, nest->schedule, nest->order});
  Call call = *op_.as<Call>();
  for (auto* windows : {&call.inputs, &call.outputs})
    for (Window& window : *windows)
      for (Dim& dim : window.dims)
        if (const auto found = std::ranges::find(ranges, dim.index, &Dim::index);
            found != ranges.end())
          dim = *found;
  return op_.with(std::move(call));
}

std::optional<Offset> offset_of(const Access& access, int axis, const Sym& position,
                                const Facts& facts) {
  if (access.anywhere) return std::nullopt;
  const auto is_steady = [&](const Sym& x) { return !x.symbols().intersects(access.inner); };
  const Sym& subscript = access.element.index[axis];
  if (is_steady(subscript - position)) return Offset{subscript - position};
  const Sym& period = access.container().shape()[axis];
  const Sym distance = unwrapped(subscript, period, facts) - position;
  if (!is_steady(distance)) return std::nullopt;
  // The shorter way round.
  for (const int turns : {0, 1, -1})
    if (const Sym other = distance + turns * period; other.constant()) return Offset{other, true};
  const Sym half = floor_div(period, 2);
  return Offset{mod(distance + half, period) - half, true};
}

}  // namespace triode::distribute
