// Replaces a temporary array whose subscripts are all constants by a scalar for each element.
//
//   temp d: f64[2]; d[0] = x; d[1] = y; s = d[0] * d[1]   =>   d_0 = x; d_1 = y; s = d_0 * d_1

#include <triode/plugin.hpp>

namespace {
using namespace triode;

class Scalars {
 public:
  explicit Scalars(Container array) : array_(std::move(array)) {}

  std::vector<Container> made;

  Op operator()(const Op& op) {
    if (!op.effects().touches(array_)) return op;
    std::vector<Region> regions = op.regions();
    for (Region& region : regions) {
      std::vector<Op> ops;
      for (const Op& inner : region.ops()) ops.push_back((*this)(inner));
      region = Region(std::move(ops), region.locals());
    }
    Op changed = op.with_regions(regions).with_expressions([&](const Expr& value) {
      return value.transform([&](const Expr& e) { return e.load() ? Expr(of(*e.load())) : e; });
    });
    const auto* tasklet = changed.as<Tasklet>();
    return tasklet ? op.with(Tasklet{of(tasklet->target), tasklet->value, tasklet->reduction})
                   : changed;
  }

 private:
  Memlet of(const Memlet& element) {
    if (element.container != array_) return element;
    const std::string name = format("{}_{}", array_, join(element.index, "_"));
    const auto known = std::ranges::find(made, name, &Container::name);
    return {known != made.end() ? *known
                                : made.emplace_back(Container::temporary(name, array_.dtype()))};
  }

  Container array_;
};

struct ScalarReplacement {
  static constexpr auto name = "ScalarReplacement";
  static constexpr auto help = "Turns a temporary with constant subscripts into scalars";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor writer;

    std::optional<Container> array() const {
      const Region& region = writer.region();
      const auto constant = [](const Sym& s) { return s.constant().has_value(); };
      for (const Container& c : writer->effects().writes) {
        const auto by_constants = [&](int position) {
          const Op& user = region.ops()[position];
          return !calls_touch(user, c) &&
                 std::ranges::all_of(footprint(user, c), [&](auto& access) {
                   return std::ranges::all_of(access.element.index, constant);
                 });
        };
        if (c.rank() > 0 && std::ranges::all_of(c.shape(), constant) && region.owns(c) &&
            region.users(c).front() == writer.position() && is_private(c, writer) &&
            std::ranges::all_of(region.users(c), by_constants))
          return c;
      }
      return std::nullopt;
    }
  };
  static auto pattern() {
    return match::op<Tasklet, Nest, Branch>(&Match::writer).where([](const Op& op) {
      return std::ranges::any_of(op.effects().writes, [](const Container& c) {
        return c.rank() > 0 && c.shape().front().constant();
      });
    });
  }

  static Verdict check(const Match& m) {
    return m.array()
               ? legal
               : refuse(m.writer->span(), "it creates no array whose subscripts are constants");
  }

  static bool advise(const Match& m) { return m.array().has_value(); }

  static void apply(const Match& m, Rewriter& rw) {
    const Container array = *m.array();
    Scalars scalars(array);
    const std::span<const int> users = m.writer.region().users(array);
    for (const int position : users) {
      const Op changed = scalars(*m.writer.sibling(position));
      rw.replace(m.writer.sibling(position), {changed},
                 position == users.back() ? scalars.made : std::vector<Container>());
    }
  }
};

TRIODE_PLUGIN(ScalarReplacement)

}  // namespace
