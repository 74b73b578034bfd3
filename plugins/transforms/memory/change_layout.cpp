// Changes where a temporary's elements lie. Memlets name elements and not addresses, so no access
// changes, and any layout is right for an array that nothing sees whole.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Relayout {
  struct Match {
    Cursor writer;
    Containers arrays;
  };
  static auto pattern() {
    const auto has_axes = [](const Container& c) { return c.rank() > 1 && c.layout().order; };
    return match::op<Nest, While, Branch, Call>(&Match::writer)
        .writes(match::temporary(&Match::arrays)
                    .where("temporary of several axes", has_axes)
                    .starting_here());
  }

  static Verdict can_change(const Match& m, const std::string& wanted) {
    return m.arrays.named(wanted)
               ? legal
               : refuse(m.writer->span(),
                        "it is not the first to use a private temporary '{}' of several axes",
                        wanted);
  }

  static void change(const Match& m, const Container& old, Layout layout, Rewriter& rw) {
    const Container now =
        Container(old.role(), old.name(), old.dtype(), std::move(layout)).placed(old.place());
    std::vector<Cursor> users = other_users(m.writer, old);
    users.push_back(m.writer);
    rw.replace_each(users, Remap().set(old, now), {now});
  }
};

struct ChangeLayout : Relayout {
  static constexpr auto name = "ChangeLayout";
  static constexpr auto help = "Stores a temporary with its axes in another order";
  static constexpr Phase phase = Phase::finish;

  struct Params {
    std::string array;
    std::vector<int> order;
  };
  static constexpr auto params = std::tuple{
      param("array", &Params::array, "its name; by default the first that the operation creates"),
      param("order", &Params::order, "the axes from slowest to fastest; reversed by default")
          .at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    return can_change(m, p.array).and_then([&] {
      const Container array = *m.arrays.named(p.array);
      return p.order.empty() || std::ranges::is_permutation(p.order, *array.layout().order)
                 ? legal
                 : refuse(m.writer->span(), "the order must name each of the {} axes of '{}' once",
                          array.rank(), array);
    });
  }

  /// It pays if every innermost loop that moves through the array does so along one other axis.
  static std::optional<Params> advise(const Match& m) {
    for (const Container& candidate : m.arrays) {
      if (m.arrays.named(candidate.name()) != candidate) continue;
      FlatSet<int> moving;
      for (const int position : m.writer.region().users(candidate))
        for (const Access& access : footprint(*m.writer.sibling(position), candidate))
          for (int axis = 0; axis < std::ssize(access.element.index); ++axis)
            if (access.dims.size() > 1 && access.element.index[axis].uses(access.dims.back().index))
              moving.insert(axis);
      Params p{candidate.name(), *candidate.layout().order};
      if (moving.size() != 1 || moving.back() == p.order.back()) continue;
      std::erase(p.order, moving.back());
      p.order.push_back(moving.back());
      return p;
    }
    return std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Container array = *m.arrays.named(p.array);
    const std::vector<int>& old = *array.layout().order;
    const std::vector<int> order =
        p.order.empty() ? std::vector(old.rbegin(), old.rend()) : p.order;
    change(m, array, Layout::dense(array.shape(), order), rw);
  }
};

struct PadArray : Relayout {
  static constexpr auto name = "PadArray";
  static constexpr auto help =
      "Lengthens a temporary's rows, to align them or to spread them over a cache";

  struct Params {
    std::string array;
    int multiple = 8;
    int extra = 0;
  };
  static constexpr auto params = std::tuple{
      param("array", &Params::array, "its name; by default the first that the operation creates"),
      param("multiple", &Params::multiple, "the length is rounded up to one of this").at_least(1),
      param("extra", &Params::extra, "elements that are then added").at_least(0)};

  static Verdict check(const Match& m, const Params& p) { return can_change(m, p.array); }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Container array = *m.arrays.named(p.array);
    Shape shape = array.shape();
    Sym& length = shape[array.layout().order->back()];
    length = p.multiple * ceil_div(length, p.multiple) + p.extra;
    change(m, array, Layout::dense(shape, *array.layout().order), rw);
  }
};

TRIODE_PLUGIN(ChangeLayout)
TRIODE_PLUGIN(PadArray)

}  // namespace
