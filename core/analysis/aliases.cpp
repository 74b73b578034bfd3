#include <triode/analysis/aliases.hpp>

#include <numeric>

#include <boost/dynamic_bitset.hpp>

namespace triode {
namespace {

/// Pairs of root containers, the lesser first.
using Pairs = std::set<std::pair<Container, Container>>;

Pairs::value_type ordered(const Container& a, const Container& b) {
  return a < b ? std::pair(a, b) : std::pair(b, a);
}

/// Runs the program on "may share now", and records what holds whenever data is touched.
class Simulation {
 public:
  /// Adds to the pairs, which hold at the start.
  void add_pairs(const Region& body, Pairs& pairs) {
    std::vector<Container> all;
    for (const auto& [a, b] : pairs) all.insert(all.end(), {a, b});
    collect_names(body, all);
    const FlatSet<Container> distinct(std::move(all));
    names_.assign(distinct.begin(), distinct.end());
    seen_.resize(names_.size() * names_.size());
    for (const auto& [a, b] : pairs) link(seen_, number_of(a), number_of(b));
    State now = seen_;
    run(body, now);
    each_pair(seen_, [&](std::size_t a, std::size_t b) {
      if (a < b) pairs.emplace(names_[a], names_[b]);
    });
  }

 private:
  /// A symmetric matrix over the names, row by row.
  using State = boost::dynamic_bitset<>;

  struct Loop {
    State again;
    State after;
  };

  static void collect_names(const Region& region, std::vector<Container>& all) {
    for (const Op& op : region.ops()) {
      if (!op.effects().carries) continue;
      if (const auto* carry = op.as<Carry>())
        for (const auto& [target, source] : carry->moves)
          all.insert(all.end(), {target, source.root()});
      for (const Region& inner : op.regions()) collect_names(inner, all);
    }
  }

  std::size_t number_of(const Container& name) const {
    return std::ranges::lower_bound(names_, name) - names_.begin();
  }

  void link(State& state, std::size_t a, std::size_t b, bool shares = true) const {
    state[a * names_.size() + b] = state[b * names_.size() + a] = shares && a != b;
  }

  template <class Visit>
  void each_pair(const State& state, const Visit& visit) const {
    for (std::size_t bit = state.find_first(); bit != State::npos; bit = state.find_next(bit))
      visit(bit / names_.size(), bit % names_.size());
  }

  void forget(State& state, std::size_t name) const {
    const std::size_t row = name * names_.size();
    for (std::size_t bit = row == 0 ? state.find_first() : state.find_next(row - 1);
         bit < row + names_.size(); bit = state.find_next(bit))
      link(state, name, bit - row, false);
  }

  void run(const Region& region, State& now) {
    bool is_seen = false;
    for (const Op& op : region.ops()) {
      if (const auto* carry = op.as<Carry>()) {
        hand_over(*carry, now);
      } else if (const auto* exit = op.as<Exit>()) {
        Loop& loop = loops_[loops_.size() - exit->depth];
        (exit->kind == Exit::Kind::break_ ? loop.after : loop.again) |= now;
      } else {
        if (!is_seen) seen_ |= now;
        is_seen = true;
        if (op.effects().carries || op.effects().exits > 0) run_structured(op, now);
      }
      is_seen = is_seen && !op.effects().carries;
    }
    for (const Container& local : region.locals()) {
      const std::size_t name = number_of(local);
      if (name == names_.size() || names_[name] != local) continue;
      forget(now, name);
      for (Loop& loop : loops_) forget(loop.again, name), forget(loop.after, name);
    }
  }

  void run_structured(const Op& op, State& now) {
    if (const auto* branch = op.as<Branch>()) {
      State other = now;
      run(branch->then, now);
      run(branch->otherwise, other);
      now |= other;
      return;
    }
    for (const Region& body : op.regions()) {
      loops_.push_back({State(now.size()), State(now.size())});
      for (State known; known != now;) {
        known = now;
        run(body, now);
        now |= known;
        now |= loops_.back().again;
      }
      now |= loops_.back().after;
      loops_.pop_back();
    }
  }

  void hand_over(const Carry& carry, State& now) const {
    // Each name stands here for what held its storage before the moves.
    std::vector<std::size_t> held(names_.size());
    std::iota(held.begin(), held.end(), 0);
    for (const auto& [target, source] : carry.moves)
      held[number_of(target)] = number_of(source.root());
    const State before = now;
    for (const Carry::Move& move : carry.moves)
      for (std::size_t a = number_of(move.target), b = 0; b < names_.size(); ++b)
        link(now, a, b, held[a] == held[b] || before[held[a] * names_.size() + held[b]]);
  }

  std::vector<Container> names_;
  State seen_;
  std::vector<Loop> loops_;
};

}  // namespace

Aliases::Aliases(const Program& program) {
  for (const auto& [a, b] : program.overlaps) pairs_.insert(ordered(a, b));
  if (program.body.effects().carries) Simulation().add_pairs(program.body, pairs_);
  for (const Program& function : program.functions) pairs_.merge(Aliases(function).pairs_);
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
