#include "views.hpp"

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>

#include "propagation.hpp"
#include "statement.hpp"

namespace triode::distribute {
namespace {

bool is_simple_view(const Container& view) {
  const Container* base = view.base();
  return base && !base->base() && base->rank() > 0 && base->layout().order &&
         view.dtype() == base->dtype();
}

/// The terms of `value` that a product divides, divided by it.
Sym multiples_of(const Sym& divisor, const Sym& value) {
  if (divisor == 1) return value;
  const auto constant = divisor.constant();
  if (constant == 0 || (!constant && (divisor.terms().size() != 1 || divisor.offset() != 0)))
    return 0;
  const Term unit = constant ? Term{*constant, {}} : divisor.terms().front();
  Sym total = constant ? value.offset() / *constant : 0;
  for (Term term : value.terms()) {
    bool divides = term.coefficient % unit.coefficient == 0;
    for (const Atom& factor : unit.factors) {
      const auto found = std::ranges::find(term.factors, factor);
      divides = divides && found != term.factors.end();
      if (divides) term.factors.erase(found);
    }
    Sym quotient = divides ? term.coefficient / unit.coefficient : 0;
    for (const Atom& factor : term.factors) quotient = quotient * factor.value();
    total = total + quotient;
  }
  return total;
}

/// Each term of the address goes to the slowest axis whose stride divides it. The result has that
/// address, and is the right element if it is also within bounds.
Index index_under(const Container& view, const Index& element) {
  const Container& base = *view.base();
  Sym rest = view.offset() + view.address(element);
  Index index(base.rank());
  for (const int axis : *base.layout().order) {
    const Sym& stride = base.strides()[axis];
    index[axis] = multiples_of(stride, rest);
    rest = rest - index[axis] * stride;
  }
  return index;
}

bool is_plain(const Memlet& element, const Facts& facts) {
  if (!is_simple_view(element.container)) return false;
  const Shape& shape = element.container.base()->shape();
  const Index index = index_under(element.container, element.index);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (!facts.proves(0 <= index[axis] && index[axis] < shape[axis])) return false;
  return true;
}

//   reduce (r in 0:N * M) { flat[r] }   =>   reduce (i in 0:N, j in 0:M) { flat[i * M + j] }
Op unflattened(const Op& op) {
  const auto* nest = op.as<Nest>();
  if (!nest || nest->kind == Nest::Kind::loop || nest->dims.size() != 1) return op;
  const Dim& flat = nest->dims.front();
  for (const Access& access : footprint(op)) {
    const Container& view = access.container();
    if (access.anywhere || !is_simple_view(view) || flat.begin != 0 ||
        flat.end != product(view.base()->shape()) ||
        view.offset() + view.address(access.element.index) != flat.index)
      continue;
    const Window all = whole(*view.base());
    std::vector<Dim> dims;
    for (const int axis : *view.base()->layout().order) dims.push_back(all.dims[axis]);
    const Region body = Remap().set(flat.index, view.base()->address(all.memlet.index))(nest->body);
    return op.with(Nest{nest->kind, dims, body, nest->schedule, nest->order});
  }
  return op;
}

/// The same value, read from the complex array if it is an element of its `.real` or `.imag`.
Expr from_complex(const Expr& value) {
  const Memlet* element = value.load();
  const Container* base = element ? element->container.base() : nullptr;
  if (!base || !is_complex(base->dtype())) return value;
  const Container& view = element->container;
  const auto is_double = [](const Sym& a, const Sym& b) { return a == 2 * b; };
  if (view.shape() != base->shape() || (view.offset() != 0 && view.offset() != 1) ||
      !std::ranges::equal(view.strides(), base->strides(), is_double))
    return value;
  const Expr part(view.offset() == 0 ? Prim::real : Prim::imag,
                  {Expr(Memlet{*base, element->index})});
  return part.dtype() == value.dtype() ? part : value;
}

Region with_views_copied(const Op& op, const Facts& facts, const Divisions& wanted) {
  Return results = *op.as<Return>();
  std::vector<Op> ops;
  std::vector<Container> locals;
  for (Return::Item& item : results.items) {
    if (!item.array || !wanted.contains(item.array->root())) continue;
    const Container view = *item.array;
    const Window all = whole(view);
    const Expr value = is_plain(all.memlet, facts.with(all.dims))
                           ? Expr(Memlet{*view.base(), index_under(view, all.memlet.index)})
                           : from_complex(Expr(all.memlet));
    if (value == Expr(all.memlet)) continue;
    item.array = locals.emplace_back(Container::temporary(view.name(), view.dtype(), view.shape()));
    ops.push_back(over(all.dims, Tasklet{{*item.array, all.memlet.index}, value}, op.span()));
  }
  ops.push_back(op.with(std::move(results)));
  return Region(std::move(ops), std::move(locals));
}

}  // namespace

Region without_views(const Program& program) {
  FlatSet<Container> views;
  FlatSet<Container> needed;
  Region body = program.body.transform([](const Op& op) {
    return op.with_expressions([](const Expr& value) { return value.transform(from_complex); });
  });
  body = with_statements(body, facts_on_entry(program), [&](const Op& given, const Facts& facts) {
    const Op op = unflattened(given);
    for (const Access& access : footprint(op)) {
      const Container& array = access.container();
      if (!array.base()) continue;
      views.insert(array);
      if (access.anywhere || !is_plain(access.element, facts.with(access.domain)))
        needed.insert(array);
      for (const Container* base = array.base(); base != nullptr; base = base->base())
        needed.insert(*base);
    }
    return Region({op});
  });
  Remap direct;
  for (const Container& view : views)
    if (!needed.contains(view))
      direct.set(view, *view.base(),
                 [view](const Index& element) { return index_under(view, element); });
  body =
      with_statements(body, {}, [&](const Op& op, const Facts&) { return Region({direct(op)}); });

  // Only a view of what would otherwise be divided is worth a copy.
  Program silent = program;
  silent.body = with_statements(body, {}, [](const Op& op, const Facts&) {
    return Region({op.as<Return>() ? op.with(Return{{{}}}) : op});
  });
  const Divisions wanted = propagate(silent);
  return with_statements(body, facts_on_entry(program), [&](const Op& op, const Facts& facts) {
    return op.as<Return>() ? with_views_copied(op, facts, wanted) : Region({op});
  });
}

}  // namespace triode::distribute
