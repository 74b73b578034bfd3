#include "propagation.hpp"

#include <triode/ir/nests.hpp>

#include "plan.hpp"

namespace triode::distribute {
namespace {

/// Arrays that carries join.
struct Family {
  std::vector<Container> members;
  bool settled = false;
  /// The caller sees one, and knows only even cuts.
  bool returned = false;
  bool replicated = false;
};

/// Which arrays of a statement take their cuts from its split, in order of preference. The first
/// are read at one element for each that is written to a divided array.
enum class Follower : std::uint8_t { sole_read, write, read };

bool follows(const Access& access, const Statement& statement, Follower follower,
             const Divisions& divisions, int m) {
  if (follower != Follower::sole_read) return access.writes() == (follower == Follower::write);
  const auto is_anchor = [&](const Access& other) {
    return other.writes() && divisions.cut(other.container(), m) &&
           breadth_of(other) == breadth_of(access);
  };
  const auto is_same = [&](const Access& other) {
    return !other.writes() && other.element == access.element;
  };
  return std::ranges::any_of(statement.accesses(), is_anchor) &&
         std::ranges::all_of(statement.accesses(access.container()), is_same);
}

class Propagation {
 public:
  explicit Propagation(const Program& program) : program_(program), mesh_(mesh_of(program)) {
    find_families();
    for (const Parameter& parameter : program.parameters) {
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) parameters_.insert(*symbol);
      if (const auto* array = std::get_if<Container>(&parameter)) settle(*array);
    }
    with_statements(program.body, {}, [&](const Op& op, const Facts&) {
      if (const Statement statement(op); !statement.dims().empty())
        statements_.push_back(statement);
      return Region({op});
    });
  }

  Divisions run() {
    while (spread(Follower::sole_read) || spread(Follower::write) || spread(Follower::read)) {
    }
    return divisions_;
  }

 private:
  Family& family(const Container& array) {
    std::shared_ptr<Family>& found = families_[array];
    if (!found) found = std::make_shared<Family>(Family{{array}});
    return *found;
  }

  void join(const Container& a, const Container& b) {
    if (&family(a) == &family(b)) return;
    const Family old = family(b);
    for (const Container& member : old.members) {
      family(a).members.push_back(member);
      families_[member] = families_[a];
    }
  }

  void find_families() {
    std::vector<Container> whole;
    std::vector<Container> returned;
    const auto note_views = [&](const Region& region) {
      for (const Container& local : region.locals())
        if (local.base()) whole.insert(whole.end(), {local, local.root()});
    };
    note_views(program_.body);
    walk(program_.body, [&](const Op& op) {
      for (const Region& region : op.regions()) note_views(region);
      if (const auto* carry = op.as<Carry>()) {
        for (const auto& [target, source] : carry->moves) {
          join(target, source);
          if (target.shape() != source.shape()) whole.push_back(target);
        }
      }
      if (const auto* results = op.as<Return>())
        for (const Return::Item& item : results->items)
          if (item.array) returned.push_back(*item.array);
      // A function, and a carry within a statement, are beyond the reach of a plan.
      if (op.as<Invoke>() || (op.effects().carries && !op.as<Carry>() && !is_control(op)))
        whole.insert(whole.end(), op.effects().exposed.begin(), op.effects().exposed.end());
    });
    for (const auto& [a, b] : program_.overlaps) whole.insert(whole.end(), {a, b});
    for (const Container& array : whole) family(array).replicated = family(array).settled = true;
    for (const Container& array : returned) family(array).returned = true;
  }

  void settle(const Container& argument) {
    Family& own = family(argument);
    own.settled = true;
    if (own.replicated || !argument.sharding() || divisions_.contains(argument)) return;
    for (const Container& member : own.members) divisions_[member] = division_of(argument);
  }

  bool spread(Follower follower) {
    bool changed = false;
    for (const Statement& statement : statements_) {
      FlatSet<std::size_t> taken;
      for (int m = 0; m < mesh_.axes(); ++m) {
        for (const Split& split : candidates(statement, divisions_, m)) {
          if (!split.dim || !taken.insert(*split.dim)) continue;
          for (const Access& access : statement.accesses())
            if (follows(access, statement, follower, divisions_, m))
              changed = follow(access, m, split) || changed;
          break;
        }
      }
      if (changed && follower == Follower::read) break;
    }
    return changed;
  }

  /// The result of a transform keeps its rows whole, and is transposed where it is read.
  bool is_made_in_rows(const Container& array, int axis) const {
    return std::ranges::any_of(statements_, [&](const Statement& statement) {
      return !statement.op().effects().reads.contains(array) && statement.runs_along(array, axis);
    });
  }

  bool follow(const Access& access, int m, const Split& split) {
    const Container& array = access.container();
    if (family(array).settled || divisions_.cut(array, m)) return false;
    for (int axis = 0; axis < array.rank(); ++axis) {
      const std::optional<Offset> offset = offset_of(access, axis, split.position, {});
      const auto cuts_it = [&](int other) {
        return divisions_.cut(array, other) && divisions_.cut(array, other)->axis == axis;
      };
      bool is_free = true;
      for (int other = 0; other < mesh_.axes(); ++other) is_free = is_free && !cuts_it(other);
      if (!offset || !is_free || is_made_in_rows(array, axis)) continue;
      const Sym& extent = array.shape()[axis];
      const Cut along{axis, split.reference, offset->distance};
      const bool can_align = !family(array).returned && !offset->wraps && along.shift.constant() &&
                             (extent - along.reference).constant() &&
                             parameters_.includes(along.reference.symbols());
      for (const Container& member : family(array).members)
        divisions_[member].emplace(m, can_align ? along : Cut{axis, extent});
      return true;
    }
    return false;
  }

  const Program& program_;
  Mesh mesh_;
  FlatSet<Symbol> parameters_;
  std::vector<Statement> statements_;
  std::map<Container, std::shared_ptr<Family>> families_;
  Divisions divisions_;
};

}  // namespace

Division division_of(const Container& argument) {
  Division division;
  for (int axis = 0; argument.sharding() && axis < argument.rank(); ++axis)
    if (const int m = argument.sharding().axes[axis]; m != Sharding::whole)
      division.emplace(m, Cut{axis, argument.shape()[axis]});
  return division;
}

Divisions propagate(const Program& program) {
  Divisions divisions = Propagation(program).run();
  std::erase_if(divisions, [](const auto& entry) { return entry.second.empty(); });
  return divisions;
}

}  // namespace triode::distribute
