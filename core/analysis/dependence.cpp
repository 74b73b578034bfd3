#include <triode/analysis/dependence.hpp>

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/order.hpp>
#include <triode/analysis/strictness.hpp>

namespace triode {
namespace {

/// The distance test: an equation that fixes one of the second access's symbols eliminates it.
/// For most pairs that reduces the whole condition to a constant.
Sym eliminate(Sym condition, const FlatSet<Symbol>& unknowns) {
  for (const Symbol& unknown : unknowns) {
    for (const Sym& part : conjuncts(condition)) {
      if (!part.atom() || part.atom()->kind() != Atom::Kind::zero) continue;
      const Sym& difference = part.atom()->operands().front();
      const Sym slope = difference.slope(unknown).value_or(0);
      if (slope != 1 && slope != -1) continue;
      condition = condition.substitute(unknown, Sym(unknown) - slope * difference);
      break;
    }
  }
  return condition;
}

/// Where a subscript starts, if it goes up one by one for as long as some size allows.
std::optional<std::int64_t> ray_start(const Access& access, std::size_t axis) {
  const Sym& subscript = access.element.index[axis];
  const std::optional<Symbol> index = (subscript - subscript.offset()).symbol();
  const auto dim = index ? std::ranges::find(access.dims, *index, &Dim::index) : access.dims.end();
  const auto moves = [&](const Sym& other) { return other.uses(*index); };
  if (dim == access.dims.end() || !dim->begin.constant() || dim->end.constant() ||
      dim->end.symbols().intersects(access.inner) ||
      std::ranges::count_if(access.element.index, moves) > 1)
    return std::nullopt;
  return dim->begin.offset() + subscript.offset();
}

/// Most accesses that meet do so obviously, and saying so needs no proof.
bool plainly_meet(const Access& a, const Access& b) {
  if (!a.exact || !b.exact || a.container() != b.container()) return false;
  for (std::size_t axis = 0; axis < a.element.index.size(); ++axis) {
    const auto x = ray_start(a, axis);
    const auto y = ray_start(b, axis);
    const Sym& p = a.element.index[axis];
    const Sym& q = b.element.index[axis];
    const bool fixed = p.constant() && p == q;
    if (!(x && y) && !(x && q.constant() >= x) && !(y && p.constant() >= y) && !fixed) return false;
  }
  return true;
}

bool may_meet(const Access& a, const Access& b, const Sym& when, const Cursor& at) {
  if (when == 1 && plainly_meet(a, b)) return true;
  const auto again = [&](const Sym& value) {
    return value.substitute([&](const Symbol& symbol) {
      return b.inner.contains(symbol) ? std::optional<Sym>(symbol.twin()) : std::nullopt;
    });
  };
  // Equal subscripts fix one index by another, which often rules the rest out at once.
  Sym narrowed = when;
  for (std::size_t axis = 0;
       axis < b.element.index.size() && a.container() == b.container() && !a.anywhere; ++axis) {
    const Sym& subscript = b.element.index[axis];
    const std::optional<Symbol> index = (subscript - subscript.offset()).symbol();
    if (index && b.inner.contains(*index))
      narrowed = narrowed.substitute(index->twin(), a.element.index[axis] - subscript.offset());
  }
  if (narrowed == 0) return false;

  Sym meeting = when;
  if (a.container() == b.container() && !a.anywhere && !b.anywhere)
    for (std::size_t axis = 0; axis < a.element.index.size(); ++axis)
      meeting = meeting && equal(a.element.index[axis], again(b.element.index[axis]));
  FlatSet<Symbol> twins;
  for (const Symbol& symbol : b.inner) twins.insert(symbol.twin());
  if (eliminate(meeting, twins) == 0) return false;
  return !at.facts().refutes(eliminate(meeting && a.domain && again(b.domain), twins));
}

std::string describe(const Access& access) {
  const char* verb = access.writes() ? "write to" : "read of";
  if (access.anywhere) return format("{} '{}'", verb, access.container());
  return format("{} '{}'", verb, access.element);
}

/// Legal if `second`, which comes later, may run before `first`.
Verdict commute(const Op& first, const Op& second, const Cursor& at) {
  const Effects& a = first.effects();
  const Effects& b = second.effects();
  if (a.exits > 0 || b.exits > 0)
    return refuse((a.exits > 0 ? first : second).span(), "control may leave here");
  if (const auto* let = first.as<Let>(); let && b.symbols.contains(let->symbol))
    return refuse(second.span(), "this needs '{}'", let->symbol).note(first.span(), "defined here");
  // What a check protects must follow it.
  if (first.as<Check>() || (a.raises && first.as<Branch>()))
    return refuse(second.span(), "this may rely on a check")
        .note(first.span(), "the check is here");
  if ((a.ordered && (b.ordered || b.raises)) || (a.raises && b.ordered))
    return refuse(second.span(), "an effect that can be observed must keep its place");
  const Aliases& aliases = at.aliases();
  if (a.exceptions.empty() && b.exceptions.empty() && !aliases.may_share(a.writes, b.reads) &&
      !aliases.may_share(a.writes, b.writes) && !aliases.may_share(a.reads, b.writes))
    return legal;
  return independent(footprint(first), footprint(second), at);
}

}  // namespace

Verdict independent(const Footprint& first, const Footprint& second, const Cursor& at,
                    const Sym& when, Reductions reductions) {
  for (const Access& a : first) {
    for (const Access& b : second) {
      if (!a.writes() && !b.writes()) continue;
      if (!at.aliases().may_share(a.container(), b.container())) continue;
      if (reductions == Reductions::commute && a.reduction && a.reduction == b.reduction &&
          a.container() == b.container())
        continue;
      if (may_meet(a, b, when, at))
        return refuse(b.span, "the {} may meet the {}", describe(b), describe(a))
            .note(a.span, "the {} is here", describe(a));
    }
  }
  return reorders_raises(first, second, at);
}

Verdict iterations_independent(const Cursor& nest, Reductions reductions) {
  return iterations_independent(*nest, nest, reductions);
}

Verdict can_reorder_iterations(const Op& nest) {
  const Effects& body = nest.as<Nest>()->body.effects();
  if (body.exits > 0) return refuse(nest.span(), "control may leave an iteration early");
  if (body.ordered) return refuse(nest.span(), "its effects must happen in order");
  for (const Container& written : body.writes)
    if (body.carries && written.role() == Container::Role::carried)
      return refuse(nest.span(), "'{}' may be handed from one iteration to the next", written);
  return legal;
}

Verdict iterations_independent(const Op& nest, const Cursor& at, Reductions reductions) {
  if (Verdict plain = can_reorder_iterations(nest); plain.refused()) return plain;
  Sym distinct = 0;
  for (const Dim& dim : nest.as<Nest>()->dims)
    distinct = distinct || Sym(dim.index) < dim.index.twin();
  const Footprint accesses = footprint(nest);
  return independent(accesses, accesses, at, distinct, reductions);
}

bool is_divided_among(const Op& nest, const Container& array, const Aliases& aliases) {
  for (const Container& other : nest.effects().writes)
    if (other != array && aliases.may_share(other, array)) return false;
  const Footprint accesses = footprint(nest, array);
  const Index& model = accesses.front().element.index;
  return std::ranges::all_of(nest.as<Nest>()->dims, [&](const Dim& dim) {
    for (std::size_t axis = 0; axis < model.size(); ++axis) {
      const auto agrees = [&](const Access& a) {
        return !a.anywhere && a.element.index[axis] == model[axis];
      };
      if (nest.effects().symbols.includes((model[axis] - dim.index).symbols()) &&
          std::ranges::all_of(accesses, agrees))
        return true;
    }
    return false;
  });
}

Verdict is_rectangular(const std::vector<Dim>& dims, const Span& where) {
  for (const Dim& inner : dims)
    for (const Dim& outer : dims)
      if (inner.range_uses(outer.index))
        return refuse(where, "the range of '{}' depends on '{}'", inner.index, outer.index);
  return legal;
}

Verdict is_rectangular_nest(const Cursor& outer, const Cursor& inner) {
  std::vector<Dim> dims = outer.get<Nest>().dims;
  dims.insert(dims.end(), inner.get<Nest>().dims.begin(), inner.get<Nest>().dims.end());
  // The inner iterations share such a container, and would each get their own.
  if (const auto& locals = inner.region().locals(); !locals.empty())
    return refuse(inner->span(), "'{}' is declared between the two", locals.front());
  return is_rectangular(dims, inner->span()).note(outer->span(), "the outer range is here");
}

Verdict inputs_unchanged(const Cursor& op, int until) {
  for (int k = op.position() + 1; k < until; ++k) {
    const Op& other = *op.sibling(k);
    if (!op.aliases().may_share(op->effects().reads, other.effects().writes)) continue;
    Footprint reads = footprint(*op);
    std::erase_if(reads, [](const Access& access) { return access.writes(); });
    reads.exceptions = {};
    if (Verdict verdict = independent(reads, footprint(other), op); verdict.refused())
      return verdict;
  }
  return legal;
}

Verdict can_delay(const Cursor& op, const Cursor& until) {
  for (int k = op.position() + 1; k < until.position(); ++k)
    if (Verdict verdict = commute(*op, *op.sibling(k), op); verdict.refused()) return verdict;
  return legal;
}

Gathering::Gathering(const Cursor& first, const Cursor& second) {
  const std::vector<Op>& ops = first.region().ops();
  for (int k = first.position() + 1; k < second.position() && !verdict.refused(); ++k) {
    const auto holds_back = [&](int earlier) {
      return commute(ops[earlier], ops[k], first).refused();
    };
    if (!holds_back(first.position()) && std::ranges::none_of(displaced, holds_back)) continue;
    displaced.push_back(k);
    verdict = commute(ops[k], *second, first);
  }
}

}  // namespace triode
