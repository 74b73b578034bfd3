// An element type. Compiled code takes and returns arrays of byte strings, which the graph sees as
// a last axis of bytes. Whatever has no rule here is refused.

#include <triode/plugin/element_type.hpp>
#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr auto source = R"(
import numpy as np
from byte_strings import refuse

class Strings:
    def _bytes_of(self, other):
        if not isinstance(other, Strings) or other._dtype != self._dtype:
            refuse("a bytes_ can be combined only with another of its width")
        return other._storage

    def _place(self, key):
        if self._storage.ndim != 2 or not isinstance(key, (int, slice)):
            refuse("only a vector of bytes_ has a subscript, and that is an int or a slice")
        return key

    def __len__(self):
        return len(self._storage[self._place(slice(None))])

    def __getitem__(self, key):
        found = self._storage[self._place(key)]
        return Strings(found.copy() if found.ndim == 1 else found, self._dtype)

    def __setitem__(self, key, value):
        self._storage[self._place(key)] = self._bytes_of(value)

    def __eq__(self, other):
        same = (self._storage == self._bytes_of(other)).all(axis=-1)
        return bool(same) if same.ndim == 0 else same

    def numpy_count_nonzero(self):
        return np.count_nonzero(self._storage.any(axis=-1))
)";

struct Rules final : Functions {
  static constexpr auto name = "byte_strings";
  static constexpr auto help = "The rules of bytes_";

  std::optional<Definition> find(const std::string& wanted) const override {
    if (wanted != "byte_strings.refuse") return std::nullopt;
    return Native{"reason", [](Tracer& tracer, std::span<const Value> given) -> Value {
                    tracer.refuse("{}", *given[0].as<std::string>());
                  }};
  }
  std::vector<Source> sources() const override { return {{name, source}}; }
};

struct Bytes final : ElementType {
  static constexpr auto name = "bytes_";
  static constexpr auto help = "A string of bytes, padded with zeros";

  DType storage() const override { return DType::u8; }
  std::string rules() const override { return "byte_strings.Strings"; }
};

TRIODE_PLUGIN(Rules)
TRIODE_PLUGIN(Bytes)

}  // namespace
