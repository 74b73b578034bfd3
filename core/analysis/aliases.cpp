#include <triode/analysis/aliases.hpp>

namespace triode {
namespace {

/// Pairs of root containers, the lesser first.
using Pairs = std::set<std::pair<Container, Container>>;

Pairs::value_type ordered(const Container& a, const Container& b) {
  return a < b ? std::pair(a, b) : std::pair(b, a);
}

void add(Pairs& into, const Pairs& more) { into.insert(more.begin(), more.end()); }

/// Runs the program on "may share now", and records what holds whenever data is touched.
class Simulation {
 public:
  explicit Simulation(Pairs& seen) : seen_(seen) {}

  void run(const Region& region, Pairs& now) {
    const std::size_t loops_outside = loops_.size();
    for (const Op& op : region.ops()) run(op, now);
    const auto dies = [&](const auto& p) { return region.owns(p.first) || region.owns(p.second); };
    std::erase_if(now, dies);
    for (std::size_t k = 0; k < loops_outside; ++k) {
      std::erase_if(loops_[k].again, dies);
      std::erase_if(loops_[k].after, dies);
    }
  }

 private:
  struct Loop {
    Pairs again;
    Pairs after;
  };

  void run(const Op& op, Pairs& now) {
    if (const auto* carry = op.as<Carry>()) {
      now = after(*carry, now);
    } else if (const auto* exit = op.as<Exit>()) {
      Loop& loop = loops_[loops_.size() - exit->depth];
      add(exit->kind == Exit::Kind::break_ ? loop.after : loop.again, now);
    } else {
      add(seen_, now);
      if (op.effects().carries || op.effects().exits > 0) run_structured(op, now);
    }
  }

  void run_structured(const Op& op, Pairs& now) {
    if (const auto* branch = op.as<Branch>()) {
      Pairs other = now;
      run(branch->then, now);
      run(branch->otherwise, other);
      add(now, other);
      return;
    }
    for (const Region& body : op.regions()) {
      loops_.emplace_back();
      for (std::size_t size = -1; size != now.size();) {
        size = now.size();
        Pairs end = now;
        run(body, end);
        add(now, end);
        add(now, loops_.back().again);
      }
      add(now, loops_.back().after);
      loops_.pop_back();
    }
  }

  static Pairs after(const Carry& carry, const Pairs& before) {
    // Each container is named here by what held its storage before the moves.
    std::map<Container, Container> held;
    for (const auto& [target, source] : carry.moves) held.emplace(target, source.root());
    for (const auto& [target, source] : carry.moves) held.emplace(source.root(), source.root());
    for (const auto& [a, b] : before) {
      held.emplace(a, a);
      held.emplace(b, b);
    }
    Pairs result;
    for (auto a = held.begin(); a != held.end(); ++a)
      for (auto b = std::next(a); b != held.end(); ++b)
        if (a->second == b->second || before.contains(ordered(a->second, b->second)))
          result.emplace(a->first, b->first);
    return result;
  }

  Pairs& seen_;
  std::vector<Loop> loops_;
};

}  // namespace

Aliases::Aliases(const Program& program) {
  for (const auto& [a, b] : program.overlaps) pairs_.insert(ordered(a, b));
  Pairs now = pairs_;
  if (program.body.effects().carries) Simulation(pairs_).run(program.body, now);
  for (const Program& function : program.functions) add(pairs_, Aliases(function).pairs_);
}

bool Aliases::may_share(const Container& a, const Container& b) const {
  return a.root() == b.root() || (!pairs_.empty() && pairs_.contains(ordered(a.root(), b.root())));
}

bool Aliases::may_share(const FlatSet<Container>& a, const FlatSet<Container>& b) const {
  if (a.intersects(b)) return true;
  return std::ranges::any_of(pairs_, [&](const auto& pair) {
    return (a.contains(pair.first) && b.contains(pair.second)) ||
           (a.contains(pair.second) && b.contains(pair.first));
  });
}

}  // namespace triode
