#include "preparation.hpp"

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>

#include "fission.hpp"
#include "plan.hpp"
#include "propagation.hpp"
#include "views.hpp"

namespace triode::distribute {
namespace {

/// The rows of a factor that travel at once. Fewer would make adding up the parts costly.
constexpr int panel_depth = 512;

Op copy(const Container& from, const Container& to, const Span& span) {
  const Window all = whole(from);
  return over(all.dims, Tasklet{{to, all.memlet.index}, Expr(all.memlet)}, span);
}

/// Branches and returns then read no array.
Region with_loads_ahead(const Region& region) {
  std::vector<Op> ops;
  std::vector<Container> locals = region.locals();
  for (const Op& op : region.ops()) {
    const auto name = [&](const Expr& part) {
      if (!part.load() || part.load()->index.empty()) return part;
      const Memlet scalar{
          locals.emplace_back(Container::temporary(part.load()->container.name(), part.dtype()))};
      ops.emplace_back(Tasklet{scalar, part}, op.span());
      return Expr(scalar);
    };
    Op changed = op;
    if (op.as<Return>() || is_control(op))
      changed = op.with_expressions([&](const Expr& expr) { return expr.transform(name); });
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions) inner = with_loads_ahead(inner);
    ops.push_back(is_control(op) ? changed.with_regions(std::move(regions)) : changed);
  }
  return Region(std::move(ops), std::move(locals));
}

/// The program works on a copy of the argument, which may be divided in another way.
Region staged(const Region& body, const Container& argument) {
  const Container stage(
      Container::Role::temporary, argument.name(), argument.dtype(),
      Layout::dense(argument.shape(), argument.layout().order.value_or(std::vector<int>())));
  Span span;
  for (const int user : body.users(argument)) span = span ? span : body.ops()[user].span();
  const bool changes = body.effects().writes.contains(argument);
  const auto back = [&] { return changes ? Region({copy(stage, argument, span)}) : Region(); };
  Region result =
      with_statements(Remap().set(argument, stage)(body), {}, [&](const Op& op, const Facts&) {
        return concatenate(op.as<Return>() ? back() : Region(), Region({op}));
      });
  if (!result.ops().back().as<Return>()) result = concatenate(result, back());
  return concatenate(Region({copy(argument, stage, span)}, {stage}), result);
}

bool are_alike(const Division& a, const Division& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.axis == y.second.axis;
  });
}

//   C = A @ B   =>   C = 0; for each panel k { C += A[:, k] @ B[k, :] }
Region in_panels(const Statement& product) {
  const Span& span = product.op().span();
  std::vector<Dim> dims = product.dims();
  const auto [panel, depth] = strip_mine(dims[2], panel_depth);
  dims[2] = depth;
  Call part = *product.over(dims).as<Call>();
  const Window result = part.outputs[0];
  const DType dtype = result.memlet.container.dtype();
  const Memlet term{Container::temporary("part", dtype, result.shape()),
                    {dims[0].index, dims[1].index}};
  part.outputs[0].memlet = term;
  const Region body(
      {Remap().refresh_definitions()(product.op().with(part)),
       over(result.dims, Tasklet{result.memlet, Expr(result.memlet) + Expr(term)}, span)},
      {term.container});
  return Region({over(result.dims, Tasklet{result.memlet, Expr::number(0, dtype)}, span),
                 Op(Nest{Nest::Kind::loop, {panel}, body}, span)});
}

/// Whether a rank would need the whole depth of a factor that is cut across it.
bool needs_panels(const Statement& product, const Plan& plan, const Divisions& divisions) {
  const Dim& depth = product.dims()[2];
  return std::ranges::any_of(product.accesses(), [&](const Access& factor) {
    return std::ranges::any_of(plan.splits, [&](const auto& split) {
      const Cut* cut = divisions.cut(factor.container(), split.first);
      return cut && split.second.dim != 2 && factor.element.index[cut->axis].uses(depth.index);
    });
  });
}

/// Whether a nest inside it runs across the cuts of one of its largest arrays.
bool hides_a_cut(const Statement& statement, const Divisions& divisions) {
  int widest = 0;
  for (const Access& access : statement.accesses())
    if (divisions.contains(access.container())) widest = std::max(widest, breadth_of(access));
  for (const Access& access : statement.accesses()) {
    if (!divisions.contains(access.container()) || breadth_of(access) < widest || access.anywhere)
      continue;
    for (const auto& [m, cut] : divisions.at(access.container()))
      for (std::size_t k = statement.dims().size(); k < access.dims.size(); ++k)
        if (access.element.index[cut.axis].slope(access.dims[k].index) == 1) return true;
  }
  return false;
}

/// A map over a few planes, such as a lattice's directions, can be a loop that every rank runs.
std::optional<Region> plane_by_plane(const Statement& statement, const Plan& plan) {
  constexpr int few = 64;
  const auto* nest = statement.op().as<Nest>();
  if (!nest || nest->kind != Nest::Kind::map || nest->dims.size() != 1 || !plan.splits.empty())
    return std::nullopt;
  const auto has_planes = [](const Access& access) { return breadth_of(access) >= 3; };
  if (!nest->dims.front().has_fewer_than(few) &&
      std::ranges::none_of(statement.accesses(), has_planes))
    return std::nullopt;
  return Region({statement.op().with(Nest{Nest::Kind::loop, nest->dims, nest->body})});
}

/// A transform whose result is cut across its rows writes a temporary that is not.
std::optional<Region> through_whole_rows(const Statement& statement, const Divisions& divisions) {
  Call call = *statement.op().as<Call>();
  const Window result = call.outputs.at(0);
  const Container& array = result.memlet.container;
  const auto cuts_rows = [&](const auto& entry) {
    return statement.runs_along(array, entry.second.axis);
  };
  if (!divisions.contains(array) || std::ranges::none_of(divisions.at(array), cuts_rows))
    return std::nullopt;
  Memlet& rows = call.outputs[0].memlet;
  rows = {Container::temporary(array.name(), array.dtype(), result.shape()), {}};
  for (const Dim& dim : result.dims) rows.index.emplace_back(dim.index);
  const Op back = over(result.dims, Tasklet{result.memlet, Expr(rows)}, statement.op().span());
  return Region({statement.op().with(call), Remap().refresh_definitions()(back)}, {rows.container});
}

}  // namespace

Prepared prepare(Program program) {
  const Facts facts = facts_on_entry(program);
  const int mesh_axes = static_cast<int>(mesh_of(program).size());
  program.body = with_loads_ahead(program.body);
  program.body = without_views(program);

  Divisions divisions = propagate(program);
  for (bool panelled = false, changed = true; std::exchange(changed, false);) {
    for (const Parameter& parameter : program.parameters) {
      const auto* array = std::get_if<Container>(&parameter);
      if (!array || are_alike(division_of(*array),
                              divisions.contains(*array) ? divisions.at(*array) : Division()))
        continue;
      program.body = staged(program.body, *array);
      divisions = propagate(program);
    }
    program.body = with_statements(program.body, facts, [&](const Op& op, const Facts& known) {
      if (!divisions.touch(op.effects()) || !(op.as<Nest>() || op.as<Call>())) return Region({op});
      const Statement statement(op);
      const Plan plan = plan_of(statement, divisions, mesh_axes, known, program.strict);
      std::optional<Region> parts;
      if (statement.is_product()) {
        if (!panelled && needs_panels(statement, plan, divisions)) parts = in_panels(statement);
      } else if (statement.takes_rows()) {
        parts = through_whole_rows(statement, divisions);
      } else if (const bool hides = hides_a_cut(statement, divisions); hides || plan.hindered) {
        parts = taken_apart(op, plan.hindered);
        if (!parts && hides) parts = plane_by_plane(statement, plan);
      }
      changed |= parts.has_value();
      return parts.value_or(Region({op}));
    });
    panelled = true;
    divisions = propagate(program);
  }
  return {std::move(program), std::move(divisions)};
}

}  // namespace triode::distribute
