#include "outlining.hpp"

#include <triode/plugin.hpp>

namespace triode::detail {
namespace {

/// The points of a reduce may meet only in reductions that are in sight.
bool can_outline(const Cursor& at) {
  for (std::optional<Cursor> outer = at.parent(); outer; outer = outer->parent())
    if ((*outer)->as(Nest::Kind::reduce)) return false;
  const Effects& effects = at->effects();
  const auto can_be_passed = [&](const Container& c) {
    return c.role() <= Container::Role::temporary && (c.rank() > 0 || is_private(c, at));
  };
  return !at->as<Let>() && effects.exits == 0 && !effects.carries &&
         std::ranges::all_of(effects.touched(), can_be_passed);
}

/// A scalar that it writes goes in by value, and comes back as a result.
Program outlined(const Cursor& at) {
  const Effects& effects = at->effects();
  Program function{.name = format("part{}", at.program().functions.size())};
  Invoke invoke{function.name, {}};
  Remap own;
  for (const Symbol& symbol : effects.symbols) {
    own.set(symbol, std::get<Symbol>(function.parameters.emplace_back(Symbol(symbol.name()))));
    invoke.operands.push_back({.value = Expr(Sym(symbol))});
  }
  std::vector<Op> ops;
  std::vector<Container> locals;
  Return results{{{ResultKind::tuple}}};
  for (const Container& c : effects.touched()) {
    const Container parameter(Container::Role::argument, c.name(), c.dtype(), own(c).layout());
    function.parameters.emplace_back(parameter);
    invoke.operands.push_back(c.rank() > 0 ? Invoke::Operand{.array = c}
                                           : Invoke::Operand{.value = Expr(Memlet{c})});
    own.set(c, parameter);
    if (c.rank() > 0 || !effects.writes.contains(c)) continue;
    const Memlet copy{locals.emplace_back(Container::temporary(c.name(), c.dtype()))};
    ops.emplace_back(Tasklet{copy, Expr(Memlet{parameter})}, at->span());
    own.set(c, copy.container);
    results.items.push_back({.kind = ResultKind::numpy_scalar, .scalar = Expr(copy)});
    ++results.items.front().length;
    invoke.results.push_back({c});
  }
  for (const Container& a : effects.touched())
    for (const Container& b : effects.touched())
      if (a < b && at.aliases().may_share(a, b)) function.overlaps.emplace_back(own(a), own(b));
  ops.insert(ops.end(), {own.refresh_definitions()(*at), Op(results, at->span())});
  function.body = Region(std::move(ops), std::move(locals));

  Program program = at.program();
  program.functions.push_back(function);
  Program linked = program;
  linked.body = Region({at->with(invoke)});
  Rewriter rewriter(program);
  rewriter.replace(at, link(linked).body.ops());
  return rewriter.commit();
}

}  // namespace

Program with_one_outlined(const Program& program, Random& random) {
  std::vector<Cursor> places;
  walk(Cursor::roots(program), [&](const Cursor& at) {
    if (can_outline(at)) places.push_back(at);
  });
  return places.empty() ? program : outlined(random.pick(places));
}

}  // namespace triode::detail
