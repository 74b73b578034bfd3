#include <triode/analysis/safepoints.hpp>

#include <triode/ir/labels.hpp>

namespace triode {
namespace {

constexpr std::size_t every_level = SIZE_MAX;

/// Whether it is one of the source's own loops, rather than a map for an operation on arrays.
bool is_source_loop(const Op& op) {
  const std::string_view name = Label(op.label()).name;
  return name.starts_with("for_") &&
         op.as<Nest>()->dims.front().index.name().starts_with(name.substr(4));
}

}  // namespace

class Safepoints::Finder {
 public:
  Finder(const Program& program, const Aliases& aliases, Safepoints& found)
      : aliases_(aliases), found_(found) {
    for (const Parameter& parameter : program.parameters)
      if (const auto* array = std::get_if<Container>(&parameter)) arguments_.insert(*array);
  }

  /// For a region that starts and ends with the arguments in a consistent state. In a loop's body,
  /// they are not so between the first write to one and the last.
  void visit(const Region& region, bool in_loop) {
    const auto writes = [&](const Op& op) { return writes_argument(op.effects()); };
    auto writers_left = std::ranges::count_if(region.ops(), writes);
    bool has_written = false;
    for (const Op& op : region.ops()) {
      if (writes(op)) {
        visit_writer(op, in_loop);
        has_written = true;
        --writers_left;
      } else {
        mark_all(op, !in_loop || !has_written || writers_left == 0 ? every_level : 0);
      }
    }
  }

 private:
  void visit_writer(const Op& op, bool in_loop) {
    if (op.as<Branch>()) {
      for (const Region& arm : op.regions()) in_loop ? visit_writers(arm) : visit(arm, false);
    } else if (const auto* loop = op.as<While>()) {
      mark(loop->body, 1);
      visit(loop->body, true);
    } else if (const auto* nest = op.as<Nest>()) {
      if (is_time_loop(*nest)) {
        mark(nest->body, 1);
        return nest->dims.size() == 1 ? visit(nest->body, true) : mark_within(nest->body);
      }
      mark(nest->body, !in_loop && is_source_loop(op) ? 1 : 0);
      mark_within(nest->body);
    }
  }

  /// For a region that may lie between two writes of one iteration.
  void visit_writers(const Region& region) {
    for (const Op& op : region.ops())
      writes_argument(op.effects()) ? visit_writer(op, true) : mark_all(op, 0);
  }

  /// Whether its iterations run in order, each writing some argument in the same places again.
  bool is_time_loop(const Nest& nest) const {
    return nest.kind != Nest::Kind::map &&
           writes_in_place(nest.body, FlatSet(std::vector{nest.dims.front().index}));
  }

  /// `moving` are the symbols that depend on the loop's index.
  bool writes_in_place(const Region& region, FlatSet<Symbol> moving) const {
    const auto moves = [&](const Sym& value) { return value.symbols().intersects(moving); };
    const auto writes_still = [&](const Memlet& target) {
      return aliases_.may_share(FlatSet(std::vector{target.container.root()}), arguments_) &&
             std::ranges::none_of(target.index, moves);
    };
    for (const Op& op : region.ops()) {
      if (const auto* let = op.as<Let>(); let && op.effects().symbols.intersects(moving))
        moving.insert(let->symbol);
      if (const auto* tasklet = op.as<Tasklet>(); tasklet && writes_still(tasklet->target))
        return true;
      if (op.as<Invoke>() && writes_argument(op.effects())) return true;
      if (const auto* call = op.as<Call>())
        for (const Window& output : call->outputs)
          if (writes_still(output.memlet)) return true;
      if (const auto* nest = op.as<Nest>()) {
        for (const Dim& dim : nest->dims)
          if (moves(dim.begin) || moves(dim.end)) moving.insert(dim.index);
        if (writes_in_place(nest->body, moving)) return true;
      }
    }
    return false;
  }

  bool writes_argument(const Effects& effects) const {
    return aliases_.may_share(effects.writes, arguments_);
  }

  /// Two nests may share one body, and the answer must then hold for both.
  void mark(const Region& body, std::size_t levels) {
    std::size_t& known = found_.levels_.try_emplace(body.ops().data(), levels).first->second;
    known = std::min(known, levels);
  }

  void mark_all(const Op& op, std::size_t levels) {
    walk(op, [&](const Op& inner) {
      if (const auto* nest = inner.as<Nest>()) mark(nest->body, levels);
      if (const auto* loop = inner.as<While>()) mark(loop->body, levels);
    });
  }

  void mark_within(const Region& body) {
    for (const Op& op : body.ops()) mark_all(op, 0);
  }

  const Aliases& aliases_;
  Safepoints& found_;
  FlatSet<Container> arguments_;
};

Safepoints::Safepoints(const Program& program, const Aliases& aliases) {
  Finder(program, aliases, *this).visit(program.body, false);
}

bool Safepoints::start(const Region& body, std::size_t level) const {
  const auto found = levels_.find(body.ops().data());
  return found != levels_.end() && level < found->second;
}

}  // namespace triode
