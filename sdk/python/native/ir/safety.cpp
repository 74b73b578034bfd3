#include "safety.hpp"

#include <set>

#include <triode/analysis/aliases.hpp>
#include <triode/ir/cursor.hpp>
#include <triode/ir/remap.hpp>
#include <triode/plugin/library.hpp>

#include "../compiler.hpp"

namespace triode::python::ir {
namespace {

std::vector<Window> accesses_of(const Op& op) {
  std::vector<Window> found;
  for (const Expr& expr : op.as<Call>() ? std::vector<Expr>() : op.expressions())
    expr.each_load([&](const Memlet& element) { found.push_back({{}, element}); });
  if (const auto* tasklet = op.as<Tasklet>()) found.push_back({{}, tasklet->target});
  if (const auto* invoke = op.as<Invoke>())
    for (const Memlet& result : invoke->results) found.push_back({{}, result});
  if (const auto* call = op.as<Call>())
    for (const auto* operands : {&call->inputs, &call->outputs})
      found.insert(found.end(), operands->begin(), operands->end());
  return found;
}

class Bounds {
 public:
  explicit Bounds(FlatSet<Container> trusted = {}) : trusted_(std::move(trusted)) {}

  /// Those that have needed a check.
  FlatSet<Container> unproved;

  /// The region that starts at `first`, with its checks.
  Region guarded(const Cursor& first) {
    std::vector<Op> ops;
    for (int k = 0; k < std::ssize(first.region().ops()); ++k) {
      const Cursor at = first.sibling(k);
      add_checks(at, ops);
      ops.push_back(with_guarded_regions(at));
    }
    return first.region().with_ops(std::move(ops));
  }

 private:
  Op with_guarded_regions(const Cursor& at) {
    std::vector<Region> regions = at->regions();
    for (int arm = 0; arm < std::ssize(regions); ++arm)
      if (const std::optional<Cursor> first = at.first_child(arm)) regions[arm] = guarded(*first);
    return regions.empty() ? *at : at->with_regions(std::move(regions));
  }

  void add_checks(const Cursor& at, std::vector<Op>& ops) {
    Facts facts = at.facts();
    for (const auto& [dims, element] : accesses_of(*at)) {
      for (int axis = 0; axis < element.container.rank(); ++axis) {
        const Sym& subscript = element.index[axis];
        const Sym& extent = element.container.shape()[axis];
        const Sym inside = subscript >= 0 && subscript < extent;
        if (trusted_.contains(element.container) || facts.with(dims).proves(inside)) continue;
        unproved.insert(element.container);
        const Op check(
            Check{Expr::condition(inside),
                  "IndexError",
                  format("index {} is out of bounds for axis {} with size {}", "{}", axis, "{}"),
                  {Expr(subscript), Expr(extent)}},
            at->span());
        if (dims.empty()) facts = facts.with(inside);
        ops.push_back(dims.empty()
                          ? check
                          : Remap().refresh_definitions()(
                                Op(Nest{Nest::Kind::map, dims, Region({check})}, at->span())));
      }
    }
  }

  FlatSet<Container> trusted_;
};

Program with_checks(Program program, Bounds& bounds) {
  const Program given = program;
  if (const auto first = Cursor::first(given)) program.body = bounds.guarded(*first);
  for (Program& function : program.functions)
    if (const auto first = Cursor::first(given, function.name))
      function.body = bounds.guarded(*first);
  return link(std::move(program));
}

void check_calls_and_carries(const Program& program) {
  FlatSet<Container> given;
  walk(program, [&](const Op& op) {
    for (const Carry::Move& move :
         op.as<Carry>() ? op.as<Carry>()->moves : std::vector<Carry::Move>())
      given.insert(move.target);
    for (const Window& access : accesses_of(op))
      if (const Container& root = access.memlet.container.root();
          root.role() == Container::Role::carried && !given.contains(root))
        fail(op.span(), "'{}' is used before any Carry has handed it storage", root);
    const auto* call = op.as<Call>();
    if (call == nullptr || call->kind == Call::foreign) return;
    if (const Verdict sound = compiler().registry().get<LibraryNode>(call->kind).check(*call);
        sound.refused())
      fail(op.span(), "the call of '{}' is wrong: {}", call->kind, sound.reason().message);
  });
}

/// How each `return` looks to the caller.
std::set<std::string> results_of(const Program& program) {
  std::set<std::string> forms;
  walk(program.body, [&](const Op& op) {
    const auto describe = [](const Return::Item& item) {
      const DType dtype = item.array    ? item.array->dtype()
                          : item.scalar ? item.scalar->dtype()
                                        : DType::b8;
      return format("{} {} {} {}", static_cast<int>(item.kind), item.length, dtype,
                    item.array ? item.array->rank() : 0);
    };
    if (op.as<Return>()) forms.insert(join(op.as<Return>()->items, ";", describe));
  });
  return forms;
}

/// The caller has seen to it that these may be written, and overlap only where that is allowed.
FlatSet<Container> written_arguments(const Program& program) {
  const Aliases aliases(program);
  FlatSet<Container> written;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter))
      if (aliases.may_share(FlatSet<Container>({*array}), program.body.effects().writes))
        written.insert(*array);
  return written;
}

}  // namespace

Program made_safe(const Program& program) {
  verify(program);
  check_calls_and_carries(program);
  Bounds bounds;
  return with_checks(program, bounds);
}

Program made_safe(const Program& program, const Program& before) {
  verify(program, before);
  check_calls_and_carries(program);
  if (!std::ranges::includes(results_of(before), results_of(program)))
    fail("an edit cannot change the types of what a program returns; build a new Graph for that");
  const FlatSet<Container> writable = written_arguments(before);
  for (const Container& argument : written_arguments(program))
    if (!writable.contains(argument))
      fail("an edit cannot write to '{}', which was only read; build a new Graph for that",
           argument);

  Bounds untrusting;
  with_checks(program, untrusting);
  if (untrusting.unproved.empty()) return program;
  Bounds earlier;
  with_checks(before, earlier);
  Bounds trusting(earlier.unproved);
  return with_checks(program, trusting);
}

}  // namespace triode::python::ir
