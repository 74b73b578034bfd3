// Keeps a copy of an operation for particular sizes, in which they are constants.
//
//   S   =>   if N == 64 { S with 64 for N } else { S }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Specialize {
  static constexpr auto name = "Specialize";
  static constexpr auto help = "Adds a version of a nest for given values of its symbols";

  struct Match {
    Cursor op;

    std::vector<Symbol> named(const std::string& wanted) const {
      std::vector<Symbol> found;
      for (const Symbol& symbol : op->effects().symbols)
        if (symbol.name() == wanted) found.push_back(symbol);
      return found;
    }
  };
  static auto pattern() { return match::op<Nest, While, Call>(&Match::op); }

  struct Params {
    std::vector<std::string> symbols;
    std::vector<int> values{8};
  };
  static constexpr auto params = std::tuple{
      param("symbols", &Params::symbols, "their names; by default the first that the nest uses"),
      param("values", &Params::values, "one for each symbol")};

  static std::vector<std::string> chosen(const Match& m, const Params& p) {
    const FlatSet<Symbol>& used = m.op->effects().symbols;
    return p.symbols.empty() && !used.empty() ? std::vector{used.begin()->name()} : p.symbols;
  }

  static Verdict check(const Match& m, const Params& p) {
    const Span& where = m.op->span();
    if (m.op->effects().symbols.empty()) return refuse(where, "it uses no symbol");
    if (const Call* call = m.op->as<Call>(); call && call->ordered && !call->outputs.empty())
      return refuse(where, "other nodes may rely on where this ordered one stands");
    if (chosen(m, p).size() != p.values.size())
      return refuse(where, "{} symbols need as many values, not {}", chosen(m, p).size(),
                    p.values.size());
    for (const std::string& symbol : chosen(m, p))
      if (m.named(symbol).size() != 1)
        return refuse(where, "'{}' is not just one of the symbols that it uses: {}", symbol,
                      join(m.op->effects().symbols));
    return legal;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Remap pinned;
    // What is declared outside stays what it is, and keeps its symbolic layout.
    for (const Container& container : m.op->effects().touched()) pinned.set(container, container);
    Sym applies = 1;
    auto value = p.values.begin();
    for (const std::string& wanted : chosen(m, p)) {
      pinned.set(m.named(wanted).front(), *value);
      applies = applies && equal(m.named(wanted).front(), *value++);
    }
    rw.replace(m.op, Branch{Expr::condition(applies), Region({pinned(*m.op)}), Region({*m.op})});
  }
};

TRIODE_PLUGIN(Specialize)

}  // namespace
