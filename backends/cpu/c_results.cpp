#include "c_results.hpp"

#include <algorithm>
#include <tuple>

namespace triode::cpu {
namespace {

bool may_reach_end(const Region& region) {
  if (region.empty()) return true;
  const Op& last = region.ops().back();
  if (const auto* branch = last.as<Branch>())
    return may_reach_end(branch->then) || may_reach_end(branch->otherwise);
  return last.as<Return>() == nullptr;
}

}  // namespace

std::vector<ResultField> result_fields(const Program& program) {
  // For each position, kind, type and rank, the number of ends that give it.
  std::map<std::tuple<int, bool, DType, int>, int> given;
  int ends = may_reach_end(program.body) ? 1 : 0;
  bool numbered = false;
  walk(program.body, [&](const Op& op) {
    const auto* results = op.as<Return>();
    if (results == nullptr) return;
    ++ends;
    int position = 0;
    for (const Return::Item& item : results->items) {
      if (item.kind == ResultKind::tuple || item.kind == ResultKind::list) {
        numbered = true;
        continue;
      }
      if (item.array) ++given[{position, true, item.array->dtype(), item.array->rank()}];
      if (item.scalar) ++given[{position, false, item.scalar->dtype(), 0}];
      ++position;
    }
  });

  std::vector<ResultField> fields;
  for (const auto& [type, count] : given) {
    const auto [position, array, dtype, rank] = type;
    const std::string name = numbered ? format("value_{}", position) : "value";
    fields.push_back({position, array, dtype, rank, name, count < ends});
  }
  for (ResultField& field : fields)
    if (std::ranges::count(fields, field.position, &ResultField::position) > 1)
      field.name += format(field.array ? "_{}_{}d" : "_{}", numpy_name(field.dtype), field.rank);
  return fields;
}

}  // namespace triode::cpu
