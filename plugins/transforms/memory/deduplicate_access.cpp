// Loads an element once for all the neighbouring operations that read it. A C++ compiler cannot do
// that across a store which, for all that it knows, may hit the element.
//
//   B[i] = A[i] + 1.0; C[i] = A[i] * 2.0   =>   a = A[i]; B[i] = a + 1.0; C[i] = a * 2.0

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// In operations. A value that is held for longer would only take a register from others.
constexpr int reach = 64;

/// An element, and the operations that find the same value in it.
struct Repeat {
  Memlet element;
  std::vector<int> readers{};
  int loads = 0;
};

Repeat follow(const Cursor& first, const Memlet& element) {
  Repeat repeat{element};
  const Footprint read{{.element = element, .mode = Access::Mode::read, .span = first->span()}};
  const int last =
      std::min(first.region().users(element.container).back(), first.position() + reach);
  for (int k = first.position(); k <= last; ++k) {
    const Op& op = first.region().ops()[k];
    const int before = repeat.loads;
    for (const Expr& expr : op.expressions())
      expr.each_load([&](const Memlet& other) { repeat.loads += other == element ? 1 : 0; });
    if (repeat.loads > before) repeat.readers.push_back(k);
    // An operation evaluates its own expressions before it writes anything.
    if (independent(read, footprint(op), first).refused()) break;
  }
  return repeat;
}

struct DeduplicateAccess {
  static constexpr auto name = "DeduplicateAccess";
  static constexpr auto help = "Loads an element once for all its neighbouring readers";

  struct Match {
    Cursor first;

    std::vector<Repeat> repeats() const {
      std::vector<Repeat> found;
      for (const Expr& expr : first->expressions())
        expr.each_load([&](const Memlet& element) {
          if (!element.index.empty() && std::ranges::count(found, element, &Repeat::element) == 0)
            found.push_back(follow(first, element));
        });
      std::erase_if(found, [](const Repeat& repeat) { return repeat.loads < 2; });
      return found;
    }
  };
  static auto pattern() { return match::op<Tasklet, Let, Check, Branch>(&Match::first); }

  static Verdict check(const Match& m) {
    if (!m.repeats().empty()) return legal;
    return refuse(m.first->span(), "no element of this is read again before it may change");
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Op> ops = m.first.region().ops();
    std::vector<Container> locals = m.first.region().locals();
    std::vector<Op> loads;
    for (const Repeat& repeat : m.repeats()) {
      const Container& array = repeat.element.container;
      const Memlet held{
          locals.emplace_back(Container::temporary(array.name() + "_value", array.dtype()))};
      loads.emplace_back(Tasklet{held, Expr(repeat.element)}, m.first->span());
      const auto reuse = [&](const Memlet& e) { return Expr(e == repeat.element ? held : e); };
      for (const int k : repeat.readers)
        ops[k] = ops[k].with_expressions([&](const Expr& expr) { return expr.with_loads(reuse); });
    }
    ops.insert(ops.begin() + m.first.position(), loads.begin(), loads.end());
    rw.replace_region(m.first, Region(std::move(ops), std::move(locals)));
  }
};

TRIODE_PLUGIN(DeduplicateAccess)

}  // namespace
