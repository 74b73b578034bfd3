// Proof by bounds. To show e >= 0, take e's newest atom, replace it by the bound that makes e
// smallest, and repeat until a constant is left. It is incomplete but takes microseconds, and
// unlike isl it handles products whose factors have a known sign.

#include <triode/analysis/facts.hpp>

namespace triode {
namespace {

using Kind = Atom::Kind;

constexpr int step_budget = 60;

const Atom& leading(const Sym& value) { return value.terms().front().factors.front(); }

/// Beyond this, combining two expressions could overflow a coefficient.
bool moderate(const Sym& value) {
  const auto small = [](std::int64_t n, int bits) {
    return n < (1LL << bits) && n > -(1LL << bits);
  };
  return small(value.offset(), 38) && std::ranges::all_of(value.terms(), [&](const Term& t) {
           return small(t.coefficient, 20);
         });
}

/// value = factor * atom + rest
struct Split {
  Sym factor;
  Sym rest;

  Split(const Sym& value, const Atom& atom) {
    std::vector<Term> with;
    std::vector<Term> without;
    for (const Term& term : value.terms()) {
      if (term.factors.front() == atom) {
        with.push_back({term.coefficient, {term.factors.begin() + 1, term.factors.end()}});
      } else {
        without.push_back(term);
      }
    }
    factor = Sym::sum(0, std::move(with));
    rest = Sym::sum(value.offset(), std::move(without));
  }

  Sym at(const Sym& bound) const { return factor * bound + rest; }
};

class Prover {
 public:
  explicit Prover(const std::function<bool(const Sym&)>& grant) : grant_(grant) {}

  bool holds(const Facts& facts, const Sym& condition) {
    if (const auto constant = condition.constant()) return *constant != 0;
    const Atom* atom = condition.atom();
    if (atom == nullptr || !atom->is_condition()) return false;
    if (facts.any_of([&](const Sym& fact) { return fact == condition; })) return true;
    const auto each = [&](const Sym& part) { return holds(facts, part); };
    const Sym& value = atom->operands().front();
    steps_ = step_budget;
    switch (atom->kind()) {
      case Kind::all: return std::ranges::all_of(atom->operands(), each);
      case Kind::any: return std::ranges::any_of(atom->operands(), each);
      case Kind::zero: return non_negative(facts, value) && non_negative(facts, -value);
      case Kind::non_zero: return non_negative(facts, value - 1) || non_negative(facts, -value - 1);
      default: return non_negative(facts, value);
    }
  }

 private:
  bool non_negative(const Facts& facts, const Sym& value) {
    if (const auto constant = value.constant()) return *constant >= 0;
    if (--steps_ < 0 || !moderate(value)) return false;
    if (grant_ && grant_(value >= 0)) return true;
    const Atom& atom = leading(value);
    const Split split(value, atom);
    if (by_same_product(facts, value, split)) return true;
    const bool rising = non_negative(facts, split.factor);
    if (!rising && !non_negative(facts, -split.factor)) return false;
    return by_facts(facts, atom, split, rising) || by_definition(facts, atom, split, rising);
  }

  /// Each fact led by `atom`, as an expression that is not negative.
  template <class Use>
  static bool inequalities(const Facts& facts, const Atom& atom, Use use) {
    return facts.any_of([&](const Sym& fact) {
      const Atom* test = fact.atom();
      if (!test || (test->kind() != Kind::non_negative && test->kind() != Kind::zero)) return false;
      const Sym& value = test->operands().front();
      if (leading(value) != atom || !moderate(value)) return false;
      return use(value) || (test->kind() == Kind::zero && use(-value));
    });
  }

  bool by_same_product(const Facts& facts, const Sym& value, const Split& split) {
    if (split.factor.constant()) return false;
    return inequalities(facts, leading(value), [&](const Sym& known) {
      return Split(known, leading(value)).factor == split.factor &&
             non_negative(facts, value - known);
    });
  }

  /// From scale * atom >= bound, or <= when the value falls with the atom. An integer above -1 is
  /// not negative, which gives the slack of scale - 1.
  bool scaled(const Facts& facts, const Split& split, std::int64_t scale, const Sym& bound) {
    return moderate(bound) && scale < (1 << 20) &&
           non_negative(facts, split.factor * bound + scale * split.rest + (scale - 1));
  }

  bool by_facts(const Facts& facts, const Atom& atom, const Split& split, bool rising) {
    return inequalities(facts, atom, [&](const Sym& known) {
      const Split fact(known, atom);
      const std::int64_t scale = fact.factor.constant().value_or(0);
      if (scale == 0 || (scale > 0) != rising) return false;
      return scaled(facts, split, std::abs(scale), rising ? -fact.rest : fact.rest);
    });
  }

  bool by_definition(const Facts& facts, const Atom& atom, const Split& split, bool rising) {
    const auto x = atom.operands();
    const auto at = [&](const Sym& bound) { return non_negative(facts, split.at(bound)); };
    switch (atom.kind()) {
      case Kind::symbol: return false;
      case Kind::min: return rising ? at(x[0]) && at(x[1]) : at(x[0]) || at(x[1]);
      case Kind::max: return rising ? at(x[0]) || at(x[1]) : at(x[0]) && at(x[1]);
      case Kind::select:
        return non_negative(facts.with(x[0]), split.at(x[1])) &&
               non_negative(facts.with(!x[0]), split.at(x[2]));
      case Kind::mod:
        return non_negative(facts, x[1] - 1) &&
               (rising ? at(0) : at(x[1] - 1) || (non_negative(facts, x[0]) && at(x[0])));
      case Kind::floor_div:
        if (const std::int64_t divisor = x[1].constant().value_or(0); divisor > 0)
          return scaled(facts, split, divisor, rising ? x[0] - divisor + 1 : x[0]);
        return non_negative(facts, x[1]) && non_negative(facts, x[0]) && at(rising ? 0 : x[0]);
      default: return at(rising ? 0 : 1);
    }
  }

  const std::function<bool(const Sym&)>& grant_;
  int steps_ = 0;
};

}  // namespace

bool Facts::bounds_prove(const Sym& condition, const std::function<bool(const Sym&)>& grant) const {
  return Prover(grant).holds(*this, condition);
}

}  // namespace triode
