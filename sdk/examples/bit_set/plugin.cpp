// A value type. Compiled code takes, makes and returns the host's BitSet, with these members in
// place of its own. It reads other attributes, such as `words`, from the object.

#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr auto source = R"(
import numpy as np

class BitSet:
    def __init__(self, words):
        self.words = words

    def __and__(self, other):
        return BitSet(self.words & other.words)

    def __contains__(self, k):
        if k < 0:
            raise ValueError("negative shift count")
        return k < 64 * len(self.words) and bool(self.words[k // 64] >> np.uint64(k % 64) & 1)

    @property
    def size(self):
        return int(np.sum(self.words[:, None] >> np.arange(64, dtype=np.uint64) & 1))
)";

struct BitSets final : Functions {
  static constexpr auto name = "bitsets";
  static constexpr auto help = "The class bitsets.BitSet";

  std::optional<Definition> find(const std::string&) const override { return std::nullopt; }
  std::vector<Source> sources() const override { return {{name, source}}; }
};

TRIODE_PLUGIN(BitSets)

}  // namespace
