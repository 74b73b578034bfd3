// Cuts a region into a tree of groups, each of which owns the temporaries that it alone uses.
//
//   A; B; C; D   =>   if true { A; B }; if true { C; D }
//
// Nothing fuses across a cut, so cuts fall where the fewest temporaries are live.

#include <numeric>

#include <triode/ir/pairwise.hpp>
#include <triode/plugin.hpp>

#include "groups.hpp"

namespace {
using namespace triode;

/// The positions of the region's pairwise sums, which would not follow the tree within a group.
std::vector<int> tree_sums(const Cursor& first) {
  const std::optional<Cursor> parent = first.parent();
  return parent && (*parent)->as<Nest>() ? pairwise_sums(parent->get<Nest>()) : std::vector<int>();
}

class Partition {
 public:
  Partition(const Cursor& first, int size)
      : region_(first.region()),
        size_(size),
        live_(region_.ops().size() + 1),
        last_use_(live_.size()) {
    for (const Container& local : region_.locals()) {
      ++live_[region_.users(local).front() + 1];
      --live_[region_.users(local).back() + 1];
    }
    std::partial_sum(live_.begin(), live_.end(), live_.begin());
    std::map<Symbol, int> definitions;
    for (int k = 0; k < std::ssize(region_.ops()); ++k) {
      for (const Symbol& symbol : region_.ops()[k].effects().symbols)
        if (const auto let = definitions.find(symbol); let != definitions.end())
          last_use_[let->second] = k;
      if (const auto* let = region_.ops()[k].as<Let>()) definitions.emplace(let->symbol, k);
    }
    for (const int sum : tree_sums(first)) last_use_[sum] = static_cast<int>(region_.ops().size());
  }

  /// The operations from `begin` to `end`, with those of `locals` that no group takes.
  Region cut(int begin, int end, std::vector<Container> locals) const {
    const std::vector<Op>& all = region_.ops();
    std::vector<Op> ops;
    const auto add = [&](int first, int last) {
      if (last - first == 1) ops.push_back(all[first]);
      if (last - first <= 1) return;
      const auto inner =
          std::stable_partition(locals.begin(), locals.end(), [&](const Container& c) {
            return region_.users(c).front() < first || region_.users(c).back() >= last;
          });
      std::vector<Container> own(inner, locals.end());
      locals.erase(inner, locals.end());
      const Region body = last - first > size_
                              ? cut(first, last, std::move(own))
                              : Region({all.begin() + first, all.begin() + last}, std::move(own));
      ops.emplace_back(Branch{Expr::condition(1), body}, all[first].span(),
                       "from_" + all[first].label());
    };
    // Backwards, because a symbol that a later group needs must be defined outside any.
    const int parts = std::clamp((end - begin + size_ - 1) / size_, 2, fan_out);
    int last = end;
    for (int part = parts - 1; part >= 0; --part) {
      const int length = (end - begin) / parts;
      const int first = part == 0 ? begin : quietest(begin + part * length, length / 4);
      for (int k = last - 1; k >= first; --k) {
        if (last_use_[k] < last && !all[k].as<Return>() && !all[k].as<Exit>()) continue;
        add(k + 1, last);
        ops.push_back(all[last = k]);
      }
      add(first, last);
      last = first;
    }
    return Region({ops.rbegin(), ops.rend()}, std::move(locals));
  }

 private:
  static constexpr int fan_out = 8;

  int quietest(int near, int reach) const {
    const auto middle = live_.begin() + near;
    return static_cast<int>(std::min_element(middle - reach, middle + reach + 1) - live_.begin());
  }

  const Region& region_;
  int size_;
  /// How many locals are live just before each operation.
  std::vector<int> live_;
  /// Of the symbol that each operation defines. An operation is in no group that ends before this.
  std::vector<int> last_use_;
};

struct NestSDFG {
  static constexpr auto name = "NestSDFG";
  static constexpr auto help = "Cuts the region that this operation begins into groups";
  static constexpr Phase phase = Phase::partition;

  struct Match {
    Cursor first;
  };
  static auto pattern() { return match::op<>(&Match::first); }

  struct Params {
    int size = 32;
  };
  static constexpr auto params =
      std::tuple{param("size", &Params::size, "most operations in a group").at_least(2)};

  static Verdict check(const Match& m, const Params& p) {
    if (m.first.position() > 0) return refuse(m.first->span(), "this does not begin its region");
    if (std::ssize(m.first.region().ops()) <= p.size)
      return refuse(m.first->span(), "the region has no more than size={} operations", p.size);
    return legal;
  }

  /// A region that has been cut may stay long, if it has many symbols or pairwise sums.
  static bool advise(const Match& m) {
    const std::vector<Op>& ops = m.first.region().ops();
    return m.first.position() == 0 && std::ssize(ops) > transforms::longest_region &&
           std::ranges::none_of(ops, transforms::is_group) &&
           std::ranges::count_if(ops, is_a<Let>) + std::ssize(tree_sums(m.first)) <
               std::ssize(ops) / 3;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Region& region = m.first.region();
    const auto length = static_cast<int>(region.ops().size());
    rw.replace_region(m.first, Partition(m.first, p.size).cut(0, length, region.locals()));
  }
};

TRIODE_PLUGIN(NestSDFG)

}  // namespace
