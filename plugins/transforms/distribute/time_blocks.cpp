#include "time_blocks.hpp"

#include <triode/analysis/machine.hpp>
#include <triode/ir/remap.hpp>

#include "ranges.hpp"

namespace triode::distribute {
namespace {

constexpr std::int64_t longest_reach = 8;
constexpr std::size_t most_stages = 12;
constexpr int most_steps = 16;
/// What is left beside the cores should be about this fraction of a shard, on average.
constexpr int rest_in = 16;
/// For an end of the grid, beyond which there is no other rank.
constexpr std::int64_t far_away = std::int64_t{1} << 48;

struct Stage {
  Statement statement;
  Plan plan;
};

/// How far each stage's core lies from one cut in the first step, and what a step adds to that.
struct Margins {
  std::vector<std::int64_t> first;
  std::int64_t growth = 0;
};

class Blocker {
 public:
  Blocker(const Op& loop, const Shards& shards, const Facts& facts)
      : loop_(loop),
        time_(loop.as<Nest>()->dims.front()),
        shards_(shards),
        facts_(facts.with(loop.as<Nest>()->dims)) {}

  bool classify(bool strict) {
    const Effects& effects = loop_.effects();
    if (effects.exits > 0 || effects.raises || effects.carries || effects.ordered) return false;
    for (const Container& local : body().locals()) {
      (local.is_scalar() ? scalars_ : grids_).push_back(local);
      if (!local.is_scalar() &&
          (!shards_.storage.contains(local) || !effects.symbols.includes(local.symbols())))
        return false;
    }
    const FlatSet<Container> own(scalars_);
    for (const Op& op : body().ops()) {
      if (!shards_.divisions.touch(op.effects())) {
        if (!own.includes(op.effects().writes)) return false;
        continue;
      }
      const Statement statement(op);
      stages_.push_back(
          {statement, plan_of(statement, shards_.divisions, shards_.mesh.axes(), facts_, strict)});
      if (is_control(op) || op.as<Let>() || !is_stencil(stages_.back())) return false;
    }
    const auto sweeps = [](const Stage& stage) {
      return stage.statement.dims().size() > 1 ||
             breadth_of(stage.statement.accesses().front()) > 1;
    };
    return stages_.size() <= most_stages && std::ranges::any_of(stages_, sweeps);
  }

  Region blocked(const Op& plain, int given_steps) {
    Draft out{loop_.span()};
    Sym steps = most_steps;
    for (int m = 0; m < shards_.mesh.axes(); ++m) {
      const Sym& reference = stages_.front().plan.splits.at(m).reference;
      const int side = shards_.mesh.sides()[m];
      margins_.push_back({margins(m, 1), margins(m, -1)});
      const std::int64_t growth = std::max(margins_[m][0].growth, margins_[m][1].growth);
      if (growth > 0 && side > 1)
        steps = min(steps, floor_div(reference, side * growth * rest_in / 2));
    }
    steps = given_steps > 0 ? given_steps : out.named("steps", steps);
    const auto [blocks, block] = strip_mine(time_, steps);
    std::vector<Container> grids;
    for (const Container& grid : grids_) grids.push_back(shards_.storage.at(grid));
    const Region phases({phase(block, true), phase(block, false)});
    Region all({loop_.with(Nest{Nest::Kind::loop, {blocks}, phases})}, grids);
    if (given_steps > 0) return all;
    out.add(Branch{
        Expr::condition(steps >= 2 && bytes() > Sym(machine().shared_cache) * shards_.mesh.size()),
        Remap().refresh_definitions()(all), Region({plain})});
    return out.region();
  }

 private:
  const Region& body() const { return loop_.as<Nest>()->body; }

  std::int64_t reach(const Container& array, int m, const Offset& offset) const {
    return (offset.distance - shards_.divisions.cut(array, m)->shift).constant().value_or(far_away);
  }

  /// Each point writes its rank's own elements, and reads those nearby.
  bool is_stencil(const Stage& stage) const {
    const Plan& plan = stage.plan;
    if (std::ssize(plan.splits) < shards_.mesh.axes()) return false;
    for (const Container& written : stage.statement.op().effects().writes)
      if (!plan.operands.contains(written) || !plan.operands.at(written).merged.empty())
        return false;
    for (const auto& [m, split] : plan.splits) {
      if (split.reference != stages_.front().plan.splits.at(m).reference ||
          !loop_.effects().symbols.includes(split.reference.symbols()))
        return false;
      for (const auto& [array, operand] : plan.operands) {
        const Cut* cut = shards_.divisions.cut(array, m);
        if (cut == nullptr) continue;
        const auto is_near = [&, m = m, &array = array](const Offset& x) {
          return !x.wraps && std::abs(reach(array, m, x)) <= longest_reach;
        };
        if (cut->reference != split.reference || !operand.offsets.contains(m) ||
            !std::ranges::all_of(operand.offsets.at(m), is_near) ||
            (operand.written && reach(array, m, operand.offsets.at(m).front()) != 0))
          return false;
      }
    }
    return true;
  }

  /// A point in a core must find in the cores every earlier point that it meets. `sign` is 1 for
  /// the cut below the core, and -1 for the one above.
  Margins margins(int m, int sign) const {
    const std::size_t count = stages_.size();
    Margins result{std::vector<std::int64_t>(count)};
    // How far towards the cut a point of the first stage may lie from one of the second that it
    // meets.
    std::vector gap(count, std::vector<std::int64_t>(count, -far_away));
    for (std::size_t a = 0; a < count; ++a) {
      for (const auto& [array, operand] : stages_[a].plan.operands) {
        if (!operand.offsets.contains(m)) continue;
        for (const Offset& offset : operand.offsets.at(m)) {
          const std::int64_t outwards = -sign * reach(array, m, offset);
          result.first[a] = std::max(result.first[a], outwards);
          for (std::size_t b = 0; b < count; ++b) {
            if (!stages_[b].statement.op().effects().writes.contains(array)) continue;
            gap[b][a] = std::max(gap[b][a], outwards);
            gap[a][b] = std::max(gap[a][b], -outwards);
          }
        }
      }
    }
    for (std::size_t b = 0; b < count; ++b)
      for (std::size_t a = 0; a < b; ++a)
        result.first[b] = std::max(result.first[b], result.first[a] + gap[a][b]);
    for (std::size_t b = 0; b < count; ++b)
      for (std::size_t a = 0; a < count; ++a)
        result.growth = std::max(result.growth, result.first[a] + gap[a][b] - result.first[b]);
    return result;
  }

  Op phase(const Dim& block, bool cores) const {
    Region all;
    std::size_t next = 0;
    for (const Op& op : body().ops()) {
      if (!shards_.divisions.touch(op.effects())) {
        all = concatenate(all, Region({op}));
        continue;
      }
      const Core core = [&, k = next](int m, const Sym& rank) {
        const auto margin = [&](const Margins& of) {
          return of.first[k] + of.growth * (block.index - block.begin);
        };
        const int side = shards_.mesh.sides()[m];
        const Sym position = shards_.mesh.coordinate(rank, m);
        const Sym& reference = stages_[k].plan.splits.at(m).reference;
        return Interval{
            select(position <= 0, -far_away, floor_div(position * reference, side)) +
                margin(margins_[m][0]),
            select(position + 1 >= side, far_away, floor_div((position + 1) * reference, side)) -
                margin(margins_[m][1])};
      };
      const Stage& stage = stages_[next++];
      all = concatenate(all, cores ? core_of(stage.statement, stage.plan, shards_, core)
                                   : share_of(stage.statement, stage.plan, shards_, facts_, core));
    }
    std::vector<Container> locals = all.locals();
    locals.insert(locals.end(), scalars_.begin(), scalars_.end());
    return Remap().refresh_definitions()(
        loop_.with(Nest{Nest::Kind::loop, {block}, Region(all.ops(), locals)}));
  }

  /// Of the whole grids.
  Sym bytes() const {
    FlatSet<Container> grids;
    for (const Stage& stage : stages_)
      for (const auto& [array, operand] : stage.plan.operands) grids.insert(array);
    Sym total = 0;
    for (const Container& grid : grids)
      total = total + size_of(grid.dtype()) * product(grid.shape());
    return total;
  }

  const Op& loop_;
  Dim time_;
  const Shards& shards_;
  Facts facts_;
  std::vector<Container> scalars_;
  std::vector<Container> grids_;
  std::vector<Stage> stages_;
  /// For each axis of the mesh, below and above.
  std::vector<std::array<Margins, 2>> margins_;
};

}  // namespace

std::optional<Region> in_time_blocks(const Op& loop, const Op& plain, int steps,
                                     const Shards& shards, const Facts& facts, bool strict) {
  if (!loop.as(Nest::Kind::loop) || !is_control(loop)) return std::nullopt;
  Blocker blocker(loop, shards, facts);
  return blocker.classify(strict) ? std::optional(blocker.blocked(plain, steps)) : std::nullopt;
}

}  // namespace triode::distribute
