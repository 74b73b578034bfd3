#include "plan.hpp"

namespace triode::distribute {
namespace {

using Reach = Operand::Reach;

class Planner {
 public:
  Planner(const Statement& statement, const Divisions& divisions, const Facts& facts, bool strict)
      : statement_(statement), divisions_(divisions), facts_(facts), strict_(strict) {}

  /// Along the axes in `widened`, a rank runs more points than fall to it, so nothing is aligned.
  std::optional<Plan> operator()(const std::map<int, Split>& splits,
                                 const FlatSet<int>& widened = {}) const {
    Plan plan{splits, {}};
    FlatSet<int> wider = widened;
    bool accumulates = false;
    for (const Container& array : statement_.arrays()) {
      const Footprint accesses = statement_.accesses(array);
      Operand operand = reading(accesses, splits, widened);
      if (operand.written && !can_write(operand, accesses, splits)) return std::nullopt;
      for (const auto& [m, split] : splits)
        if (operand.written && operand.merged.empty() &&
            !is_aligned(operand.offsets.at(m).front(), *divisions_.cut(array, m), split))
          wider.insert(m);
      accumulates |= operand.reduction.has_value();
      if (divisions_.contains(array) || !operand.merged.empty())
        plan.operands.emplace(array, operand);
    }
    // Two ranks that run one point would both add its term.
    if (accumulates && !wider.empty()) return std::nullopt;
    return wider == widened ? plan : (*this)(splits, wider);
  }

 private:
  bool is_aligned(const Offset& offset, const Cut& cut, const Split& split) const {
    return !offset.wraps && facts_.proves_equal(offset.distance, cut.shift) &&
           facts_.proves_equal(cut.reference, split.reference);
  }

  /// Nothing unless every access has one.
  std::optional<std::vector<Offset>> offsets(const Footprint& accesses, int axis,
                                             const Split& split) const {
    std::vector<Offset> all;
    for (const Access& access : accesses) {
      const std::optional<Offset> offset = offset_of(access, axis, split.position, facts_);
      if (!offset) return std::nullopt;
      all.insert(access.writes() ? all.begin() : all.end(), *offset);
    }
    return all;
  }

  Operand reading(const Footprint& accesses, const std::map<int, Split>& splits,
                  const FlatSet<int>& widened) const {
    Operand operand{.written = std::ranges::any_of(accesses, &Access::writes)};
    const auto division = divisions_.find(accesses.front().container());
    if (division == divisions_.end()) return operand;
    for (const auto& [m, cut] : division->second) {
      const auto split = splits.find(m);
      const auto found =
          split == splits.end() ? std::nullopt : offsets(accesses, cut.axis, split->second);
      if (!found) {
        operand.reach = Reach::far;
        continue;
      }
      operand.offsets[m] = *found;
      const auto stays = [&, &own = cut](const Offset& offset) {
        return is_aligned(offset, own, split->second);
      };
      if (!widened.contains(m) && std::ranges::all_of(*found, stays)) continue;
      operand.strays.insert(m);
      // Unwrapped, an element that is written might have two places in one copy.
      const bool doubles = operand.written && std::ranges::any_of(*found, &Offset::wraps);
      const bool peels = split->second.dim && statement_.op().as<Nest>() && !doubles;
      operand.reach = std::max(operand.reach, peels ? Reach::near : Reach::far);
    }
    return operand;
  }

  /// The one distance from the position at which all the writes lie along an axis.
  std::optional<Sym> write_distance(Footprint accesses, int axis, const Split& split) const {
    std::erase_if(accesses, [](const Access& access) { return !access.writes(); });
    const auto found = offsets(accesses, axis, split);
    const auto agrees = [&](const Offset& x) {
      return !x.wraps && x.distance == found->front().distance;
    };
    if (!found || !std::ranges::all_of(*found, agrees)) return std::nullopt;
    return found->front().distance;
  }

  bool can_write(Operand& operand, const Footprint& accesses,
                 const std::map<int, Split>& splits) const {
    const Container& array = accesses.front().container();
    for (const auto& [m, split] : splits) {
      const Cut* cut = divisions_.cut(array, m);
      const std::optional<Sym> distance =
          cut ? write_distance(accesses, cut->axis, split) : std::nullopt;
      const bool aligned = distance && is_aligned({*distance}, *cut, split);
      // It is cheaper to merge a row of results than to move the rows of a matrix to their owners.
      const bool is_minor =
          !aligned && breadth_of(*std::ranges::find_if(accesses, &Access::writes)) < split.breadth;
      if (!distance || is_minor) operand.merged.insert(m);
      if (distance && !operand.offsets.contains(m)) operand.offsets[m] = {{*distance}};
      if (!split.dim && !aligned) return false;
    }
    if (operand.merged.empty()) return true;
    if (operand.reach != Reach::own) {
      operand.reach = Reach::all;
      for (const auto& [m, split] : splits) operand.merged.insert(m);
    }
    // Its other names would see the merge before their time.
    if (array.base() || std::ranges::any_of(accesses, &Access::anywhere)) return false;
    if (std::ranges::any_of(operand.merged, [&](int m) { return !splits.at(m).dim; })) return false;

    const std::optional<Prim> prim = accesses.front().reduction;
    if (prim &&
        std::ranges::all_of(accesses, [&](const Access& a) { return a.reduction == prim; })) {
      operand.reduction = prim;
      return !rounds(*prim, array.dtype()) || !strict_ || statement_.may_regroup();
    }
    for (const int m : operand.merged) {
      for (int axis = 0; axis < array.rank(); ++axis)
        if (const auto distance = write_distance(accesses, axis, splits.at(m)))
          operand.writers.insert({m, {axis, *distance}});
      if (!operand.writers.contains(m)) return false;
    }
    return true;
  }

  const Statement& statement_;
  const Divisions& divisions_;
  const Facts& facts_;
  bool strict_;
};

/// How far it lies along an axis from the other accesses to its array. A stencil's centre has
/// least.
std::int64_t eccentricity(const Access& access, const Cut* cut, const Footprint& all) {
  std::int64_t total = 0;
  for (const Access& other : all)
    if (cut && other.container() == access.container() && !other.anywhere && !access.anywhere)
      total += std::abs((other.element.index[cut->axis] - access.element.index[cut->axis])
                            .constant()
                            .value_or(0));
  return total;
}

/// Where the rows of a transform are cut, each rank takes some of them whole. Fetching those is a
/// transposition, in which every rank sends a part of its block to every other.
std::vector<Split> across_rows(const Statement& statement, const Divisions& divisions, int m) {
  const auto cuts_rows = [&](const Access& access) {
    const Cut* cut = divisions.cut(access.container(), m);
    return cut && statement.runs_along(access.container(), cut->axis);
  };
  const auto operand = std::ranges::find_if(statement.accesses(), cuts_rows);
  if (operand == statement.accesses().end()) return {};
  std::vector<Split> found;
  for (std::size_t k = 0; k < statement.dims().size(); ++k) {
    const Dim& dim = statement.dims()[k];
    const auto is_along = [&](const auto& entry) {
      return operand->element.index[entry.second.axis].uses(dim.index);
    };
    if (std::ranges::none_of(divisions.at(operand->container()), is_along))
      found.push_back({k, dim.index, dim.end, breadth_of(*operand)});
  }
  // A short constant axis, such as that of a field's components, would leave ranks idle.
  std::ranges::stable_sort(found, std::greater(), [](const Split& split) {
    return split.reference.constant().value_or(INT64_MAX);
  });
  return found;
}

}  // namespace

int breadth_of(const Access& access) {
  const auto moves = [&](const Sym& subscript) {
    return subscript.symbols().intersects(access.inner);
  };
  return static_cast<int>(std::ranges::count_if(access.element.index, moves));
}

std::vector<Split> candidates(const Statement& statement, const Divisions& divisions, int m) {
  // It is the largest array that should stay where it is.
  Footprint accesses = statement.accesses();
  std::ranges::stable_sort(accesses, std::greater(), [&](const Access& access) {
    return std::tuple(
        breadth_of(access), access.writes(),
        -eccentricity(access, divisions.cut(access.container(), m), statement.accesses()));
  });
  std::vector<Split> found;
  for (const Access& access : accesses) {
    const Cut* cut = divisions.cut(access.container(), m);
    if (cut == nullptr || access.anywhere) continue;
    const auto is_steady = [&](const Sym& x) { return !x.symbols().intersects(access.inner); };
    const Sym position = access.element.index[cut->axis] - cut->shift;
    if (is_steady(position) && access.writes())
      found.push_back({std::nullopt, position, cut->reference});
    for (std::size_t k = 0; k < statement.dims().size(); ++k) {
      const Dim& dim = statement.dims()[k];
      if (is_steady(position - dim.index) && is_steady(dim.begin) && is_steady(dim.end) &&
          position.uses(dim.index))
        found.push_back({k, position, cut->reference, breadth_of(access)});
    }
  }
  return found.empty() ? across_rows(statement, divisions, m) : found;
}

Plan plan_of(const Statement& statement, const Divisions& divisions, int mesh_axes,
             const Facts& facts, bool strict) {
  const Planner planner(statement, divisions, facts, strict);
  Plan plan = *planner({});
  bool hindered = false;
  for (int m = 0; m < mesh_axes; ++m) {
    const std::vector<Split> splits = candidates(statement, divisions, m);
    for (const Split& split : splits) {
      const auto is_taken = [&](const auto& other) {
        return split.dim && other.second.dim == split.dim;
      };
      if (std::ranges::any_of(plan.splits, is_taken)) continue;
      std::map<int, Split> more = plan.splits;
      more.emplace(m, split);
      const std::optional<Plan> better = planner(more);
      if (!better) continue;
      plan = *better;
      break;
    }
    hindered |= !splits.empty() && !plan.splits.contains(m);
  }
  plan.hindered = hindered;
  return plan;
}

}  // namespace triode::distribute
