// What the transformations that tile or split a nest have in common.

#pragma once

#include <triode/plugin.hpp>

namespace triode::transforms {

/// The value for dimension `k` in a list whose last is repeated.
inline int for_dimension(const std::vector<int>& values, std::size_t k) {
  return values[std::min(k, values.size() - 1)];
}

/// For a nest with a rectangular range.
inline Verdict can_tile(const Cursor& at, const std::vector<int>& sizes) {
  const Nest& nest = at.get<Nest>();
  if (sizes.empty() || sizes.size() > nest.dims.size())
    return refuse(at->span(), "it needs from 1 to {} tile sizes, not {}", nest.dims.size(),
                  sizes.size());
  return nest.dims.size() > 1 ? regroups(at) : cuts(at);
}

inline Verdict divides(int size, const Dim& dim, const Cursor& at) {
  if (at.facts().proves(equal(mod(dim.extent(), size), 0))) return legal;
  return refuse(at->span(), "{} is not known to divide {}, the extent of '{}'", size, dim.extent(),
                dim.index);
}

inline Verdict tiles_abut(int size, int stride, const Span& where) {
  if (stride == size) return legal;
  return refuse(where, "tiles of {} at a stride of {} would {} points", size, stride,
                stride < size ? "repeat" : "skip");
}

/// The backend's word for one of DaCe's schedules.
inline std::optional<std::string> schedule_named(const std::string& name) {
  if (name == "Default") return "";
  return name == "Sequential" ? std::optional<std::string>("sequential") : std::nullopt;
}

inline Verdict is_schedule(const std::string& name, const Span& where) {
  if (schedule_named(name)) return legal;
  return refuse(where, "a schedule is Default or Sequential, not '{}'", name);
}

}  // namespace triode::transforms
