#include <triode/analysis/strictness.hpp>

#include <triode/analysis/aliases.hpp>
#include <triode/ir/pairwise.hpp>

namespace triode {

Verdict changes_rounding(const Cursor& at, std::string_view how) {
  return at.licence() == Licence::any ? legal : refuse(at->span(), "it changes rounding: {}", how);
}

Verdict regroups_terms(const Cursor& at, Nest::Order order) {
  if (order == Nest::Order::open && at.licence() != Licence::none) return legal;
  return changes_rounding(at, "the terms of a sum or a product are regrouped");
}

Verdict regroups(const Cursor& nest) {
  if (nest.licence() == Licence::any || !has_rounding_sums(*nest)) return legal;
  return regroups_terms(nest, order_of(nest.get<Nest>(), nest.program()));
}

Verdict cuts(const Cursor& nest) {
  return pairwise_sums(nest.get<Nest>()).empty() ? legal
                                                 : regroups_terms(nest, Nest::Order::pairwise);
}

Verdict moves_total(const Cursor& user, const Container& total) {
  const auto adds_to_it = [&](const Op& op) {
    const Nest* nest = op.as(Nest::Kind::reduce);
    if (!nest || nest->order != Nest::Order::pairwise || !op.effects().writes.contains(total))
      return false;
    return total.is_scalar() ? !pairwise_sums(*nest).empty() : has_rounding_sums(op);
  };
  if (!holds(*user, adds_to_it)) return legal;
  return regroups_terms(user, total.is_scalar() ? Nest::Order::pairwise : Nest::Order::open);
}

bool has_rounding_sums(const Op& nest) {
  return nest.as(Nest::Kind::reduce) && std::ranges::any_of(footprint(nest), [](const Access& a) {
           return a.reduction && rounds(*a.reduction, a.container().dtype());
         });
}

bool has_rounding_products(const Op& nest) {
  return std::ranges::any_of(footprint(nest), [](const Access& a) {
    return a.reduction == Prim::mul && is_inexact(a.container().dtype());
  });
}

Nest::Order order_of(const Nest& nest, const Program& program) {
  const bool idle = nest.order == Nest::Order::pairwise && pairwise_sums(nest).empty();
  return program.strict && !idle ? nest.order : Nest::Order::open;
}

bool outlives_a_raise(const Container& container, const Cursor& at) {
  return std::ranges::any_of(at.program().parameters, [&](const Parameter& parameter) {
    const auto* argument = std::get_if<Container>(&parameter);
    return argument && at.aliases().may_share(*argument, container);
  });
}

Verdict reorders_raises(const Footprint& first, const Footprint& second, const Cursor& at) {
  if (at.licence() == Licence::any) return legal;
  for (const auto& [one, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    if (one->exceptions.empty()) continue;
    for (const Access& access : *other)
      if (access.writes() && outlives_a_raise(access.container(), at))
        return refuse(access.span, "it changes what '{}' holds after a raise", access.container())
            .note(one->raise, "this may raise {}", join(one->exceptions, " or "));
  }
  FlatSet<std::string> types = first.exceptions;
  types.merge(second.exceptions);
  if (first.exceptions.empty() || second.exceptions.empty() || types.size() == 1) return legal;
  return refuse(second.raise, "it changes which of {} is raised", join(types, " and "));
}

}  // namespace triode
