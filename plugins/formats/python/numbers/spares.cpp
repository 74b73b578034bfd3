#include "spares.hpp"

namespace triode::python {
namespace {

/// Whether all that it does is to write some of the containers.
bool only_writes(const Op& op, const FlatSet<Container>& containers) {
  if (!op.as<Tasklet>() && !op.as<Call>()) return false;
  return !op.effects().writes.empty() && containers.includes(op.effects().writes);
}

Region without_writes(const Region& region, const FlatSet<Container>& unused) {
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    if (only_writes(op, unused)) continue;
    const Op rest =
        op.with_each_region([&](const Region& inner) { return without_writes(inner, unused); });
    const auto is_empty = [](const Op& branch) {
      return std::ranges::all_of(branch.regions(), &Region::empty);
    };
    if (!op.as<Branch>() || is_empty(op) || !is_empty(rest)) ops.push_back(rest);
  }
  return Region(std::move(ops), region.locals());
}

/// Takes out of `unused` what the rest of the region reads. False if nothing of it would be left.
bool find_uses(const Region& region, FlatSet<Container>& unused) {
  bool needed = false;
  for (auto op = region.ops().rbegin(); op != region.ops().rend(); ++op) {
    bool stays = op->regions().empty() ? !only_writes(*op, unused) : !op->as<Branch>();
    for (const Region& inner : op->regions()) stays = find_uses(inner, unused) || stays;
    if (const auto* branch = op->as<Branch>())
      stays = stays || (branch->then.empty() && branch->otherwise.empty());
    if (!stays) continue;
    needed = true;
    if (op->regions().empty())
      for (const Container& read : op->effects().reads) unused.erase(read);
    for (const Expr& value : op->expressions())
      value.each_load([&](const Memlet& read) { unused.erase(read.container); });
    if (const auto* results = op->as<Return>())
      for (const Return::Item& item : results->items)
        if (item.array) unused.erase(*item.array);
  }
  return needed;
}

}  // namespace

Container Spares::declare(const std::string& name, DType dtype, Shape shape) {
  Container spare = builder_.declare(Container::temporary(name, dtype, std::move(shape)));
  all_.insert(spare);
  return spare;
}

Container Spares::copy(const Expr& value) {
  Container spare = declare(builder_.hint + "_part", value.dtype());
  builder_.emit(Tasklet{{spare}, value});
  return spare;
}

Expr Spares::hold(const Expr& value) {
  return value.kind() == Expr::Kind::apply ? Expr(Memlet{copy(value)}) : value;
}

Program Spares::pruned(Program program) const {
  if (all_.empty()) return program;
  FlatSet<Container> unused = all_;
  for (std::size_t before = 0; before != unused.size();) {
    before = unused.size();
    find_uses(program.body, unused);
  }
  program.body = without_writes(program.body, unused);
  return program;
}

}  // namespace triode::python
