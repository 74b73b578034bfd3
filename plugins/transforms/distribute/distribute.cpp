// Makes one rank's part of a program with sharded arguments.
//
// Each rank stores its own block of an array and nothing more: what it needs of its neighbours'
// goes into copies that last for one statement. Scalars and control flow are the same on all ranks.

#include <numeric>

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>
#include <triode/plugin/strategy.hpp>

#include "preparation.hpp"
#include "time_blocks.hpp"

namespace triode::distribute {
namespace {

class RankProgram {
 public:
  explicit RankProgram(const Program& given)
      : prepared_(prepare(given)),
        shards_{Mesh(mesh_of(given)), Symbol(rank_parameter), prepared_.divisions} {
    parameters.emplace_back(shards_.rank);
    for (const auto& [array, division] : shards_.divisions) {
      Shape shape;
      for (const Dim& dim : shards_.mesh.owned(array, division, shards_.rank))
        shape.push_back(dim.extent());
      const std::string name = array.name() + (array.sharding() ? ".shard" : "");
      shards_.storage.emplace(
          array,
          Container(array.role(), name, array.dtype(), Layout::dense(shape)).placed(array.place()));
    }
    for (const Parameter& parameter : given.parameters)
      if (const auto* array = std::get_if<Container>(&parameter);
          array && shards_.storage.contains(*array))
        parameters.emplace_back(shards_.storage.at(*array));
  }

  std::vector<Parameter> parameters;

  Region body(const Span& span, int block_steps) const {
    const Sym exists = Dim{shards_.rank, 0, shards_.mesh.size()}.contains(shards_.rank);
    const Op check(Check{Expr::condition(exists), "ValueError", "the mesh has no such rank"}, span);
    const Program& program = prepared_.program;
    const Facts facts = facts_on_entry(program).with(exists);
    const auto share = [&](const Op& op, const Facts& known) { return statement(op, known); };
    const auto block = [&](const Op& loop, const Op& plain, const Facts& known) {
      return block_steps == 1
                 ? std::nullopt
                 : in_time_blocks(loop, plain, block_steps, shards_, known, program.strict);
    };
    const Region shared = with_statements(program.body, facts, share, shards_.storage, block);
    return concatenate(Region({check}), acting_as_one(shared));
  }

 private:
  Region statement(const Op& op, const Facts& facts) const {
    if (const auto* results = op.as<Return>()) return Region({op.with(described(*results))});
    if (const auto* carry = op.as<Carry>()) {
      Carry local = *carry;
      for (auto& [target, source] : local.moves) target = stored(target), source = stored(source);
      return Region({op.with(std::move(local))});
    }
    if (!shards_.divisions.touch(op.effects())) return Region({op});
    const Statement whole(op);
    const Plan plan =
        plan_of(whole, shards_.divisions, shards_.mesh.axes(), facts, prepared_.program.strict);
    return share_of(whole, plan, shards_, facts);
  }

  const Container& stored(const Container& array) const {
    return shards_.storage.contains(array) ? shards_.storage.at(array) : array;
  }

  /// The pair of the results and a list that has, for each sharded one, its position among the
  /// items, and then for each axis its mesh axis and its whole extent.
  Return described(const Return& results) const {
    Return pair{{{ResultKind::tuple, 2}}};
    std::vector<Sym> notes;
    for (Return::Item item : results.items) {
      if (item.array && shards_.divisions.contains(*item.array)) {
        const Sharding sharding =
            shards_.mesh.sharding(*item.array, shards_.divisions.at(*item.array));
        notes.emplace_back(std::ssize(pair.items) - 1);
        for (int axis = 0; axis < item.array->rank(); ++axis)
          notes.insert(notes.end(), {sharding.axes[axis], item.array->shape()[axis]});
        item.array = stored(*item.array);
      }
      pair.items.push_back(std::move(item));
    }
    pair.items.push_back({ResultKind::list, static_cast<int>(notes.size())});
    for (const Sym& note : notes)
      pair.items.push_back({.kind = ResultKind::python_scalar, .scalar = Expr(note)});
    return pair;
  }

  /// One rank prints. A node that is marked "local", such as one that asks the system for a seed,
  /// gives each rank other numbers, and all take their sum.
  Region acting_as_one(const Region& region) const {
    return region.transform([&](const Op& op) {
      const auto* call = op.as<Call>();
      if (call && call->kind == "print")
        return op.with(Branch{Expr::condition(equal(shards_.rank, 0)), Region({op})});
      if (!call || !call->attributes.contains("local")) return op;
      std::vector<int> every_axis(shards_.mesh.sides().size());
      std::iota(every_axis.begin(), every_axis.end(), 0);
      Call first = *call;
      std::vector<Container> own;
      std::vector<Op> sums;
      for (Window& output : first.outputs) {
        const Window common = output;
        output = whole(own.emplace_back(
            Container::temporary("own", common.memlet.container.dtype(), common.shape())));
        sums.emplace_back(
            all_reduce(shards_.mesh, every_axis, Prim::add, output, common, common.memlet.container,
                       "a value that the ranks must agree on"),
            op.span());
      }
      sums.insert(sums.begin(), op.with(std::move(first)));
      const Region both(std::move(sums), std::move(own));
      return Op(Branch{Expr::condition(1), both}, op.span());
    });
  }

  Prepared prepared_;
  Shards shards_;
};

struct Distribute : Pass {
  static constexpr auto name = "Distribute";
  static constexpr auto help = "Makes one rank's part of a program with sharded arguments";
  static constexpr Phase phase = Phase::distribute;

  struct Params {
    int time_block = 0;
  };
  static constexpr auto params = std::tuple{param("time_block", &Params::time_block,
                                                  "steps that a stencil takes away from the cuts "
                                                  "before it exchanges; 0 fits them to the grid")
                                                .at_least(0)};

  static Verdict check(const Match& m, const Params&) {
    const Program& program = m.program();
    const Span& where = m.first->span();
    if (mesh_of(program).empty()) return refuse(where, "no argument is sharded");
    if (is_distributed(program)) return refuse(where, "it is one rank's part already");
    for (const Program& function : program.functions)
      if (function.body.effects().ordered)
        return refuse(where, "each rank would repeat what the function '{}' prints", function.name);
    for (const auto& [a, b] : program.overlaps)
      if (a.sharding() || b.sharding())
        return refuse(where, "the shards of '{}' and '{}' overlap; pass a copy of one", a, b);
    return legal;
  }

  /// Blocks of steps serve a CPU's cache.
  static std::optional<Params> advise(const Match& m) {
    if (check(m, {}).refused()) return std::nullopt;
    const auto is_placed = [](const Parameter& parameter) {
      return std::holds_alternative<Container>(parameter) &&
             !std::get<Container>(parameter).place().empty();
    };
    return Params{std::ranges::any_of(m.program().parameters, is_placed) ? 1 : 0};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const RankProgram part(m.program());
    for (const Parameter& parameter : part.parameters) rw.add_parameter(parameter);
    rw.replace_region(m.first, part.body(m.first->span(), p.time_block));
  }
};

struct Sharded final : Lowering {
  static constexpr auto name = "sharded";
  static constexpr auto help = "Distributes a program with sharded arguments, if no step has";

  Recipe steps(const Program& program) const override {
    if (mesh_of(program).empty() || is_distributed(program)) return {};
    return {{Distribute::name, {{"time_block", "1"}}}};
  }
};

TRIODE_PLUGIN(Distribute)
TRIODE_PLUGIN(Sharded)

}  // namespace
}  // namespace triode::distribute
