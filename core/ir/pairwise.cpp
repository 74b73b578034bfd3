#include <triode/ir/pairwise.hpp>

namespace triode {

std::vector<int> pairwise_sums(const Nest& nest) {
  std::vector<int> positions;
  if (nest.kind != Nest::Kind::reduce || nest.order != Nest::Order::pairwise) return positions;
  for (int k = 0; k < std::ssize(nest.body.ops()); ++k) {
    const Op& op = nest.body.ops()[k];
    const auto* sum = op.as<Tasklet>();
    if (!sum || sum->reduction != Prim::add || !is_inexact(sum->value.dtype())) continue;
    const Container& total = sum->target.container;
    if (total.is_scalar() && !nest.body.owns(total) && nest.body.users(total).size() == 1 &&
        !op.loads(total))
      positions.push_back(k);
  }
  return positions;
}

}  // namespace triode
