// Computes once what the program computes twice.
//
//   s = 0.0; reduce (i) { s += x[i] }; ...; t = 0.0; reduce (j) { t += x[j] }; y = t
//   =>   s = 0.0; reduce (i) { s += x[i] }; ...; y = s
//
// The two masks of `a[a > 0] = f(a[a > 0])` thus become one, as do the bins of two histograms.

#include <numeric>

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Compares two pieces of a program, pairing the names that they define.
class Likeness {
 public:
  /// From the second piece's names to the first's.
  Remap names;

  bool same(const Op& a, const Op& b) {
    if (a.what().index() != b.what().index()) return false;
    return std::visit([&]<class T>(const T& what) { return alike(what, *b.as<T>()); }, a.what());
  }

 private:
  template <class T>
  bool same(const std::vector<T>& a, const std::vector<T>& b) {
    return a.size() == b.size() &&
           std::equal(a.begin(), a.end(), b.begin(), [&](auto& x, auto& y) { return same(x, y); });
  }

  bool same(const Sym& a, const Sym& b) const { return a == names(b); }
  bool same(const Expr& a, const Expr& b) { return a == names(b); }

  bool same(const Dim& a, const Dim& b) {
    names.set(b.index, a.index);
    return same(a.begin, b.begin) && same(a.end, b.end);
  }

  /// What is written is paired as it is met.
  bool same_target(const Memlet& a, const Memlet& b) {
    const Container& own = a.container;
    const Container& other = b.container;
    if (!paired_.contains(own) && paired_.insert(other)) {
      if (own.role() != other.role() || own.dtype() != other.dtype() ||
          own.place() != other.place() || !same(own.shape(), other.shape()) ||
          !same(own.strides(), other.strides()))
        return false;
      paired_.insert(own);
      names.set(other, own);
    }
    return a == names(b);
  }

  bool same(const Window& a, const Window& b) {
    return same(a.dims, b.dims) && a.memlet == names(b.memlet);
  }

  bool same(const Region& a, const Region& b) {
    const auto plain = [](const Container& c) { return c.role() == Container::Role::temporary; };
    const auto paired = [&](const Container& own, const Container& other) {
      return plain(own) && own == names(other);
    };
    return same(a.ops(), b.ops()) && std::ranges::equal(a.locals(), b.locals(), paired);
  }

  bool alike(const Tasklet& a, const Tasklet& b) {
    return a.reduction == b.reduction && same(a.value, b.value) && same_target(a.target, b.target);
  }

  bool alike(const Let& a, const Let& b) {
    names.set(b.symbol, a.symbol);
    return same(a.value, b.value);
  }

  bool alike(const Check& a, const Check& b) { return same(a.condition, b.condition); }

  bool alike(const Call& a, const Call& b) {
    const auto same_output = [&](const Window& x, const Window& y) {
      return same(x.dims, y.dims) && same_target(x.memlet, y.memlet);
    };
    return a.kind == b.kind && a.attributes == b.attributes && same(a.inputs, b.inputs) &&
           std::ranges::equal(a.outputs, b.outputs, same_output);
  }

  bool alike(const Nest& a, const Nest& b) {
    return a.kind == b.kind && a.order == b.order && same(a.dims, b.dims) && same(a.body, b.body);
  }

  bool alike(const Branch& a, const Branch& b) {
    return same(a.condition, b.condition) && same(a.then, b.then) && same(a.otherwise, b.otherwise);
  }

  template <class Other>
  static bool alike(const Other&, const Other&) {
    return false;
  }

  FlatSet<Container> paired_;
};

/// The positions of the operations that make the temporaries which `last` completes. There are none
/// if something else sees them half made, or changes them later.
std::vector<int> makers(const Cursor& last) {
  const Region& region = last.region();
  const FlatSet<Container>& results = last->effects().writes;
  FlatSet<int> found;
  for (const Container& result : results) {
    if (!region.owns(result) || !is_private(result, last)) return {};
    for (const int position : region.users(result)) {
      const Effects& effects = region.ops()[position].effects();
      if (effects.writes.contains(result) != (position <= last.position())) return {};
      if (position > last.position()) continue;
      if (!results.includes(effects.writes) || effects.exits > 0 || effects.ordered) return {};
      found.insert(position);
    }
  }
  if (last->as<Let>()) found.insert(last.position());
  return {found.begin(), found.end()};
}

struct CommonSubgraphElimination {
  static constexpr auto name = "CommonSubgraphElimination";
  static constexpr auto help = "Reuses a temporary or a symbol instead of computing it again";
  static constexpr Phase phase = Phase::inline_;

  struct Match {
    Cursor repeat;
    Containers results;

    /// The renaming to the results of an earlier computation that this one repeats.
    std::optional<Remap> original() const {
      const std::vector<int> own = makers(repeat);
      const Effects& effects = repeat->effects();
      for (const int k : own.empty() ? own : candidates(own.front())) {
        const Op& other = repeat.region().ops()[k];
        if (other.effects().reads.size() != effects.reads.size() ||
            other.effects().writes.size() != effects.writes.size() ||
            other.effects().symbols != effects.symbols || !shares_inputs(other))
          continue;
        Likeness likeness;
        const auto repeats = [&](int first, int second) {
          // A read of the original's result would look like the original's read of its own.
          return !repeat.sibling(second)->effects().reads.intersects(other.effects().writes) &&
                 likeness.same(*repeat.sibling(first), *repeat.sibling(second)) &&
                 !inputs_unchanged(repeat.sibling(first), repeat.position()).refused();
        };
        if (std::ranges::equal(makers(repeat.sibling(k)), own, repeats)) return likeness.names;
      }
      return std::nullopt;
    }

    /// The positions before `end` that may hold the original. It uses every input that this does.
    std::vector<int> candidates(int end) const {
      std::optional<std::span<const int>> fewest;
      for (const Container& input : repeat->effects().reads)
        if (const auto users = repeat.region().users(input);
            !repeat->effects().writes.contains(input) && (!fewest || users.size() < fewest->size()))
          fewest = users;
      if (fewest) return {fewest->begin(), std::ranges::lower_bound(*fewest, end)};
      std::vector<int> all(end);
      std::iota(all.begin(), all.end(), 0);
      return all;
    }

    bool shares_inputs(const Op& other) const {
      return other.what().index() == repeat->what().index() &&
             std::ranges::all_of(repeat->effects().reads, [&](const Container& input) {
               return repeat->effects().writes.contains(input) ||
                      other.effects().reads.contains(input);
             });
    }
  };
  static auto pattern() {
    return match::op<Tasklet, Let, Call, Nest, Branch>(&Match::repeat)
        .writes_only(match::temporary(&Match::results));
  }

  static Verdict check(const Match& m) {
    return m.original() ? legal
                        : refuse(m.repeat->span(), "nothing earlier still holds its result");
  }

  static bool advise(const Match& m) { return m.original().has_value(); }

  static void apply(const Match& m, Rewriter& rw) {
    const std::vector<int> dropped = makers(m.repeat);
    std::vector<Op> ops = m.repeat.region().ops();
    for (auto k = dropped.rbegin(); k != dropped.rend(); ++k) ops.erase(ops.begin() + *k);
    rw.replace_region(m.repeat, (*m.original())(m.repeat.region().with_ops(ops)));
  }
};

TRIODE_PLUGIN(CommonSubgraphElimination)

}  // namespace
