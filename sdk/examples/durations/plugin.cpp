// An element type. Compiled code takes and returns arrays and scalars of timedelta64, which the
// graph sees as integers. Whatever has no rule here is refused.

#include <triode/plugin/element_type.hpp>
#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr auto source = R"(
import numpy as np
from durations import refuse

NOT_A_TIME = -(2**63)

class Durations:
    def _ticks_of(self, other):
        if not isinstance(other, Durations):
            refuse("a timedelta64 can be combined only with another")
        if other._dtype != self._dtype:
            refuse("these durations have different units; convert one with astype")
        return other._storage

    def __len__(self):
        return len(self._storage)

    def __getitem__(self, key):
        return Durations(self._storage[key], self._dtype)

    def __setitem__(self, key, value):
        self._storage[key] = self._ticks_of(value)

    def __add__(self, other):
        a, b = self._storage, self._ticks_of(other)
        ticks = np.where((a == NOT_A_TIME) | (b == NOT_A_TIME), NOT_A_TIME, a + b)
        return Durations(ticks[()] if ticks.ndim == 0 else ticks, self._dtype)

    def __lt__(self, other):
        a, b = self._storage, self._ticks_of(other)
        return (a != NOT_A_TIME) & (a < b)

    def numpy_isnat(self):
        return self._storage == NOT_A_TIME
)";

struct Rules final : Functions {
  static constexpr auto name = "durations";
  static constexpr auto help = "The rules of timedelta64";

  std::optional<Definition> find(const std::string& wanted) const override {
    if (wanted != "durations.refuse") return std::nullopt;
    return Native{"reason", [](Tracer& tracer, std::span<const Value> given) -> Value {
                    tracer.refuse("{}", *given[0].as<std::string>());
                  }};
  }
  std::vector<Source> sources() const override { return {{name, source}}; }
};

struct Timedelta final : ElementType {
  static constexpr auto name = "timedelta64";
  static constexpr auto help = "A number of ticks of some unit";

  DType storage() const override { return DType::i64; }
  std::string rules() const override { return "durations.Durations"; }
};

TRIODE_PLUGIN(Rules)
TRIODE_PLUGIN(Timedelta)

}  // namespace
