// Expansions into routines: functions of the runtime's that a graph calls by name.
//
// A routine receives each operand's address, type, shape and strides, and one text. It runs on the
// host, and every built-in backend can call one.

#pragma once

#include <algorithm>

#include <triode/plugin/library.hpp>

namespace triode {

/// Whether the backend could hand the call's operands to a routine.
inline bool runs_routine(const Call& call, const std::string& backend) {
  const auto spaced = [](const Window& window) { return window.strides().has_value(); };
  return (backend == "cpu" || backend == "cuda" || backend == "interpreter" ||
          backend == "shuffled") &&
         std::ranges::all_of(call.inputs, spaced) && std::ranges::all_of(call.outputs, spaced);
}

/// Bases for an expansion that serves wherever a routine can, on the host or on the device.
struct RoutineExpansion : Expansion {
  std::optional<int> rank(const Call& call, const std::string& backend) const override {
    return runs_routine(call, backend) ? std::optional(10) : std::nullopt;
  }
};

struct DeviceRoutineExpansion : Expansion {
  std::optional<int> rank(const Call& call, const std::string& backend) const override {
    return backend == "cuda" && runs_routine(call, backend) ? std::optional(20) : std::nullopt;
  }
};

inline Region routine_call(Call call, const std::string& routine, const std::string& text,
                           const Span& span) {
  call.kind = Call::foreign;
  call.attributes = {{"routine", routine}, {"text", text}};
  return Region({Op(std::move(call), span, routine)});
}

/// The same for a routine of the CUDA runtime, whose operands lie on the device.
inline Region device_routine_call(Call call, const std::string& routine, const std::string& text,
                                  const Span& span) {
  call.kind = Call::foreign;
  call.attributes = {{"routine", routine}, {"text", text}, {"place", "device"}};
  return Region({Op(std::move(call), span, routine)});
}

}  // namespace triode
