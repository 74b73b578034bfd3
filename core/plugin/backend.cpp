#include <triode/plugin/backend.hpp>

namespace triode {

EntryConditions::EntryConditions(const Program& program) {
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    const auto* array = std::get_if<Container>(&program.parameters[k]);
    if (array == nullptr) continue;
    Sym empty = 0;
    Sym strides_fit = 1;
    for (int axis = 0; axis < array->rank(); ++axis) {
      const Symbol extent(format("{}.shape{}", *array, axis));
      const Symbol stride(format("{}.stride{}", *array, axis));
      actual.push_back({extent, k, axis, false});
      actual.push_back({stride, k, axis, true});
      conditions.push_back(equal(extent, array->shape()[axis]));
      // A stride that is never multiplied by anything but zero may be anything.
      strides_fit = strides_fit && (equal(stride, array->strides()[axis]) || equal(extent, 1));
      empty = empty || equal(extent, 0);
    }
    if (strides_fit != 1) conditions.push_back(strides_fit || empty);
  }
  conditions.insert(conditions.end(), program.requirements.begin(), program.requirements.end());
}

}  // namespace triode
