// Splits a temporary array along the axes on which its subscripts are all constants.
//
//   temp d: f64[2]; d[0] = x; d[1] = y; s = d[0] * d[1]   =>   d_0 = x; d_1 = y; s = d_0 * d_1
//
// If other axes are left, the parts are arrays. Each can be inlined, fused or shrunk by itself.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Split {
  Container array;
  /// For each axis, whether it goes.
  std::vector<bool> along;
};

class Parts {
 public:
  explicit Parts(Split split) : split_(std::move(split)) {}

  std::vector<Container> made;

  Op operator()(const Op& op) {
    if (!op.effects().touches(split_.array)) return op;
    return op
        .with_each_region([&](const Region& inner) { return inner.with_each_op(std::ref(*this)); })
        .with_elements([&](const Memlet& element) { return of(element); });
  }

 private:
  Memlet of(const Memlet& element) {
    const Container& array = split_.array;
    if (element.container != array) return element;
    std::string name = array.name();
    Index index;
    Shape shape;
    for (int axis = 0; axis < array.rank(); ++axis) {
      if (split_.along[axis]) {
        name += format("_{}", element.index[axis]);
      } else {
        index.push_back(element.index[axis]);
        shape.push_back(array.shape()[axis]);
      }
    }
    const auto known = std::ranges::find(made, name, &Container::name);
    if (known != made.end()) return {*known, index};
    return {
        made.emplace_back(Container::temporary(name, array.dtype(), shape).placed(array.place())),
        index};
  }

  Split split_;
};

template <bool into_scalars>
struct Splitting {
  static constexpr Phase phase = into_scalars ? Phase::simplify : Phase::inline_;

  struct Match {
    Cursor writer;
    Containers arrays;

    std::optional<Split> split() const {
      const Region& region = writer.region();
      for (const Container& c : arrays) {
        Split split{c, {}};
        for (const Sym& extent : c.shape()) split.along.push_back(extent.constant().has_value());
        for (const int position : region.users(c))
          for (const Access& access : footprint(region.ops()[position], c))
            for (int axis = 0; axis < c.rank(); ++axis)
              split.along[axis] = split.along[axis] && access.element.index[axis].constant();
        const auto gone = std::ranges::count(split.along, true);
        if (into_scalars ? gone == c.rank() : gone > 0 && gone < c.rank()) return split;
      }
      return std::nullopt;
    }
  };

  static bool has_constant_axis(const Container& c) {
    const auto constant = [](const Sym& extent) { return extent.constant().has_value(); };
    const auto count = std::ranges::count_if(c.shape(), constant);
    return count > 0 && (into_scalars ? count == c.rank() : c.rank() > 1);
  }

  static auto pattern() {
    return match::op<Tasklet, Nest, Branch>(&Match::writer)
        .where([](const Op& op) {
          return std::ranges::any_of(op.effects().writes, has_constant_axis);
        })
        .writes(match::temporary(&Match::arrays)
                    .where("array of a fixed size", has_constant_axis)
                    .starting_here()
                    .used_by_element());
  }

  static Verdict check(const Match& m) {
    const std::optional<Split> split = m.split();
    if (!split)
      return refuse(m.writer->span(), "it creates no array whose subscripts are constants{}",
                    into_scalars ? "" : " on some axes");
    if (!into_scalars) return legal;
    for (const int user : m.writer.region().users(split->array))
      if (Verdict exact = moves_total(m.writer.sibling(user), split->array); exact.refused())
        return exact;
    return legal;
  }

  /// The parts are row-major, which an array in another order has chosen not to be.
  static bool advise(const Match& m) {
    const std::optional<Split> split = m.split();
    return split && (into_scalars || split->array.layout() == Layout::dense(split->array.shape()));
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Split split = *m.split();
    Parts parts(split);
    const std::span<const int> users = m.writer.region().users(split.array);
    for (const int position : users) {
      const Op changed = parts(*m.writer.sibling(position));
      rw.replace(m.writer.sibling(position), {changed},
                 position == users.back() ? parts.made : std::vector<Container>());
    }
  }
};

struct ScalarReplacement : Splitting<true> {
  static constexpr auto name = "ScalarReplacement";
  static constexpr auto help = "Turns a temporary with constant subscripts into scalars";
};

struct ArraySplitting : Splitting<false> {
  static constexpr auto name = "ArraySplitting";
  static constexpr auto help = "Turns a temporary into one array for each of its components";
};

TRIODE_PLUGIN(ScalarReplacement)
TRIODE_PLUGIN(ArraySplitting)

}  // namespace
