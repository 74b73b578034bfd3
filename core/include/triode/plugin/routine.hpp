// Routines: native functions that a graph calls by name, and expansions into them.
//
// A routine receives each operand's address, type, shape and strides, and one text. It is a C
// function of the type `triode_routine`, which a shared library exports. Compiled programs link
// that library and not the plugin, so they run without Triode's compiler. <triode/runtime.hpp> has
// what is needed to write one.

#pragma once

#include <algorithm>

#include <triode/plugin/library.hpp>

namespace triode {

class Routine : public Extension {
 public:
  static constexpr auto kind = "routine";

  virtual void* address() const = 0;
};

template <auto& function>
struct RoutineAt : Routine {
  void* address() const override { return reinterpret_cast<void*>(&function); }
};

/// Gives each call of a routine on the host the attributes "symbol" and "library", by which a
/// backend links it. Throws Error if no plugin provides it.
Program resolve_routines(const Program& program, const Registry& registry);

/// The library of each symbol that resolve_routines() has written into the program.
std::map<std::string, std::string> resolved_routines(const Program& program);

/// Whether the call's operands could be handed to a routine, or to foreign code.
inline bool has_strided_operands(const Call& call) {
  const auto spaced = [](const Window& window) { return window.strides().has_value(); };
  return std::ranges::all_of(call.inputs, spaced) && std::ranges::all_of(call.outputs, spaced);
}

/// A base for an expansion that serves wherever a routine on the host can.
struct RoutineExpansion : Expansion {
  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    return backend.routines && has_strided_operands(call) ? std::optional(10) : std::nullopt;
  }
};

/// The same for a routine that the backend serves on its device.
class DeviceRoutineExpansion : public Expansion {
 public:
  explicit DeviceRoutineExpansion(std::string routine) : routine_(std::move(routine)) {}

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const bool served = std::ranges::count(backend.device_routines, routine_) > 0;
    return served && has_strided_operands(call) ? std::optional(20) : std::nullopt;
  }

 private:
  std::string routine_;
};

inline Region routine_call(Call call, const std::string& routine, const std::string& text,
                           const Span& span) {
  call.kind = Call::foreign;
  call.attributes = {{"routine", routine}, {"text", text}};
  return Region({Op(std::move(call), span, routine)});
}

/// Calls the routine that has the node's own name, with the node's attribute "text".
struct SameNameExpansion : RoutineExpansion {
  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, call.kind, call.attributes.at("text"), span);
  }
};

/// Its operands lie on the device.
inline Region device_routine_call(Call call, const std::string& routine, const std::string& text,
                                  const Span& span) {
  call.kind = Call::foreign;
  call.attributes = {{"routine", routine}, {"text", text}, {"place", "device"}};
  return Region({Op(std::move(call), span, routine)});
}

}  // namespace triode

/// Registers the exported C function `symbol` as the routine called `routine`.
#define TRIODE_PLUGIN_ROUTINE(routine, symbol, description)     \
  struct symbol##_routine final : ::triode::RoutineAt<symbol> { \
    static constexpr auto name = routine;                       \
    static constexpr auto help = description;                   \
  };                                                            \
  TRIODE_PLUGIN(symbol##_routine)
