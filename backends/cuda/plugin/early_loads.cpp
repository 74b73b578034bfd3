#include "early_loads.hpp"

#include <bit>

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>

namespace triode::cuda {
namespace {

constexpr int most_points = 8;
/// Beyond these a kernel runs short of registers, or its arithmetic hides the wait anyway.
constexpr int most_early_loads = 24;
constexpr int most_batched_cost = 512;

class Hoisting {
 public:
  Hoisting(const Region& body, const Symbol& index, const FlatSet<Container>& own,
           const Aliases& aliases)
      : outside_(body.effects()), index_(index), own_(own), aliases_(aliases) {}

  /// `condition` holds wherever the region runs.
  Region operator()(const Region& region, const Sym& condition) {
    return region.with_each_op([&](const Op& op) {
      Op changed = may_have_left_ ? op : rewritten(op, condition);
      written_.merge(op.effects().writes);
      is_checked_ = is_checked_ || op.effects().raises;
      may_have_left_ = may_have_left_ || op.effects().exits > 0;
      return changed;
    });
  }

  std::vector<EarlyLoads::Load> loads;

 private:
  Op rewritten(const Op& op, const Sym& condition) {
    Op changed = op.with_expressions([&](const Expr& expr) {
      return expr.with_loads([&](const Memlet& element) {
        return is_early(element)
                   ? loaded(element, is_checked_ ? condition && in_bounds(element) : condition)
                   : Expr(element);
      });
    });
    const auto* branch = op.as<Branch>();
    const Sym* test = branch ? branch->condition.symbolic() : nullptr;
    if (test == nullptr || !outside_.symbols.includes(test->symbols()) ||
        !std::ranges::all_of(op.regions(), is_straight))
      return changed;
    Region then = (*this)(branch->then, condition && *test);
    return op.with_regions({std::move(then), (*this)(branch->otherwise, condition && !*test)});
  }

  bool is_early(const Memlet& element) const {
    const Container& array = element.container;
    return outside_.reads.contains(array) && !own_.contains(array.root()) &&
           stride_along(element, index_) != Stride::fixed &&
           element.is_fixed_by(outside_.symbols) &&
           !aliases_.may_share(written_, FlatSet<Container>({array}));
  }

  Expr loaded(const Memlet& element, const Sym& condition) {
    auto load = std::ranges::find(loads, element, &EarlyLoads::Load::element);
    if (load == loads.end()) {
      if (std::ssize(loads) == most_early_loads) return Expr(element);
      const Container& array = element.container;
      load = loads.insert(load,
                          {element, condition, Container::temporary(array.name(), array.dtype())});
    }
    if (load->condition != condition) load->condition = load->condition || condition;
    return Expr(Memlet{load->value});
  }

  const Effects& outside_;
  Symbol index_;
  const FlatSet<Container>& own_;
  const Aliases& aliases_;
  FlatSet<Container> written_;
  /// What follows a check may rely on it, so such a load tests its own subscripts.
  bool is_checked_ = false;
  bool may_have_left_ = false;
};

/// A point's other reads of an array are its neighbours', and come from the cache.
int batch_for(const EarlyLoads& early) {
  FlatSet<Container> arrays;
  int bytes = 0;
  for (const EarlyLoads::Load& load : early.loads)
    if (arrays.insert(load.element.container)) bytes += size_of(load.value.dtype());
  if (!std::ranges::all_of(early.body.locals(), &Container::is_scalar) ||
      holds(early.body, is_a<Nest, While>))
    return 1;
  const int cost = 1 + distinct_cost(early.body);
  const int count = std::max<int>(std::ssize(early.loads), 1);
  const int points =
      std::min({most_points, (machine().bytes_in_flight + bytes) / std::max(bytes, 1),
                most_early_loads / count, most_batched_cost / cost});
  return static_cast<int>(std::bit_floor<unsigned>(std::max(points, 1)));
}

}  // namespace

EarlyLoads early_loads(const Region& body, const Symbol& index, const FlatSet<Container>& own,
                       const Aliases& aliases) {
  Hoisting hoist(body, index, own, aliases);
  Region rest = hoist(body, 1);
  EarlyLoads early{std::move(hoist.loads), std::move(rest)};
  early.batch = batch_for(early);
  return early;
}

}  // namespace triode::cuda
