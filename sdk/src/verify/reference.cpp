// Deciding whether two outcomes are the same.

#include <cmath>
#include <set>

#include <triode/analysis/cost.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/memory.hpp>
#include <triode/verify.hpp>

#include <triode/trials/random.hpp>
#include <triode/trials/trial.hpp>

namespace triode {
namespace {

using detail::Outcome;
using detail::Trial;

/// Made-up inputs may keep a While going for ever, and so may a wrong rewrite.
constexpr std::int64_t original_limit = 2'000;
constexpr std::int64_t changed_limit = 16 * original_limit;

Scalar element(const Tensor& tensor, std::int64_t position) {
  return Scalar::load(tensor.dtype, element_at(tensor, position));
}

double magnitude(const Scalar& value) {
  const Scalar wide = value.cast(DType::c128);
  return std::hypot(wide.real, wide.imag);
}

double distance(const Scalar& a, const Scalar& b) {
  return magnitude(evaluate(Prim::sub, std::array{a.cast(DType::c128), b.cast(DType::c128)}));
}

/// The payload of a NaN is nobody's to rely on.
bool identical(const Scalar& a, const Scalar& b) {
  const auto same = [](double x, double y) {
    return (x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y));
  };
  return a.integer == b.integer && same(a.real, b.real) && same(a.imag, b.imag);
}

std::string element_name(const std::string& name, const Tensor& tensor, std::int64_t position) {
  std::vector<std::int64_t> index(tensor.rank());
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % tensor.shape[axis];
    position /= tensor.shape[axis];
  }
  return index.empty() ? name : format("{}[{}]", name, join(index));
}

std::string ending(const Outcome& outcome) {
  if (!outcome.error) return "returns " + outcome.structure;
  return format("raises {}({})", outcome.error->exception(),
                quote(outcome.error->diagnostic().message));
}

/// Each float moved by a few units in its last place.
NamedTensors nudged(const NamedTensors& inputs) {
  NamedTensors copies = copy_inputs(inputs);
  detail::Random random(1);
  for (const auto& [name, tensor] : copies) {
    const double unit = tensor.dtype == DType::f16              ? 0x1p-9
                        : real_type(tensor.dtype) == DType::f32 ? 0x1p-22
                                                                : 0x1p-51;
    for (std::int64_t k = 0; is_inexact(tensor.dtype) && tensor.rank() > 0 && k < tensor.size();
         ++k) {
      const Expr factor = Expr::number(1 + unit * random.between(-2, 2), tensor.dtype);
      (Expr(element(tensor, k)) * factor).constant()->store(element_at(tensor, k));
    }
  }
  return copies;
}

/// Whether the type of a raise and the arguments after it are defined. They are not where the
/// points of a map may raise in any order.
bool raises_in_order(const Program& program) {
  bool defined = program.strict;
  walk(Cursor::roots_with_functions(program), [&](const Cursor& at) {
    if (!defined || !is_unordered(*at) || at->effects().exceptions.empty()) return;
    const Footprint accesses = footprint(*at);
    defined = !reorders_raises(accesses, accesses, at).refused();
  });
  return defined;
}

/// One call of the original.
struct Case {
  NamedTensors inputs;
  Outcome expected;
  /// The shuffled run. Where it differs from `expected`, anything goes.
  Outcome second{};
  /// For each value, by how much rounding may move an element.
  std::vector<double> slack{};
  bool audited = true;
};

}  // namespace

struct Reference::State {
  const Compiler& compiler;
  bool strict;
  /// Whether results must keep their bits.
  bool exact;
  bool seeded;
  /// Relative to the largest element of a value.
  double tolerance = 1e-10;
  /// Any of these may be raised in the place of another error, and with anything in the arguments.
  std::set<std::string> exceptions{Check::limit};
  std::vector<Case> cases{};
  std::optional<Difference> flaw{};

  State(const Compiler& owner, const Program& program, const std::vector<NamedTensors>& calls,
        bool made_up, const std::string& backend = "")
      : compiler(owner), strict(program.strict), exact(strict), seeded(made_up) {
    walk(program, [&](const Op& op) {
      if (op.as<Call>() && op.as<Call>()->attributes.contains("open_rounding")) exact = false;
      for (const Container& touched : op.effects().touched()) {
        if (real_type(touched.dtype()) == DType::f32) tolerance = std::max(tolerance, 1e-4);
        if (touched.dtype() == DType::f16) tolerance = 1e-2;
      }
    });
    if (!raises_in_order(program))
      for (const std::string& type : program.body.effects().exceptions) exceptions.insert(type);
    const std::int64_t limit = seeded ? original_limit : 0;
    const bool native = !backend.empty();
    const Trial ordered(compiler, program,
                        {native ? backend : "interpreter", false, limit, !native});
    const Trial audited = native ? ordered : Trial(compiler, program, {"shuffled", true, limit});
    for (const NamedTensors& inputs : calls) {
      Case call{inputs, ordered(inputs)};
      if (call.expected.faulted() && !seeded) throw Error(*call.expected.error);
      if (call.expected.faulted()) note_flaw(call.expected.error->diagnostic(), inputs);
      if (call.expected.faulted() || is_endless(call.expected)) continue;
      if (call.expected.error && (!strict || is_open(call.expected))) call.expected.values.clear();
      call.second = audited(inputs);
      if (call.second.faulted()) {
        note_flaw(call.second.error->diagnostic(), inputs);
        call.second = Trial(compiler, program, {"shuffled", false, limit})(inputs);
        call.audited = false;
      }
      allow_for_rounding(call, seeded || exact ? Outcome{} : ordered(nudged(inputs)));
      if (auto why = differ(call, call.second, false)) {
        why->note({}, "that is with shuffled iterations and other contents in fresh memory");
        note_flaw(*why, inputs);
      }
      if (!differ_in_form(call.expected, call.second)) cases.push_back(std::move(call));
    }
  }

  bool is_endless(const Outcome& outcome) const {
    return seeded && outcome.error && outcome.error->exception() == Trial::endless;
  }

  bool is_open(const Outcome& outcome) const {
    return outcome.error && exceptions.contains(outcome.error->exception());
  }

  void note_flaw(const Diagnostic& why, const NamedTensors& inputs) {
    if (!flaw) flaw = Difference{why, inputs};
  }

  /// A result may be far smaller than the rounding that went into it, or a program may amplify it.
  /// Made-up elements are near one. For real ones, a run on nudged inputs shows how much to allow.
  void allow_for_rounding(Case& call, const Outcome& nudged) const {
    constexpr double headroom = 100;
    const bool comparable = !differ_in_form(call.expected, call.second);
    const bool measured = !differ_in_form(call.expected, nudged);
    for (std::size_t v = 0; v < call.expected.values.size(); ++v) {
      const Tensor& value = call.expected.values[v].second;
      double slack = seeded && is_inexact(value.dtype) ? tolerance : 0;
      for (std::int64_t k = 0; comparable && is_inexact(value.dtype) && k < value.size(); ++k) {
        const Scalar expected = element(value, k);
        const Scalar again = element(call.second.values[v].second, k);
        // An element that comes from uninitialised memory must not widen the slack.
        if (!std::isfinite(distance(expected, again))) continue;
        slack = std::max(slack, tolerance * std::min(magnitude(expected), magnitude(again)));
        if (measured)
          slack =
              std::max(slack, headroom * distance(expected, element(nudged.values[v].second, k)));
      }
      call.slack.push_back(slack);
    }
  }

  bool agree(const Scalar& a, const Scalar& b, double slack) const {
    if (identical(a, b)) return true;
    if (exact || !is_inexact(a.dtype)) return false;
    // The order of a sum decides whether an overflow ends as an infinity or as NaN.
    const auto undefined = [](const Scalar& x) { return std::isnan(x.real) || std::isnan(x.imag); };
    if (!std::isfinite(magnitude(a)) && !std::isfinite(magnitude(b)))
      return undefined(a) || undefined(b) || distance(a, b) == 0;
    return distance(a, b) <= slack;
  }

  /// Everything but the elements.
  std::optional<Diagnostic> differ_in_form(const Outcome& expected, const Outcome& actual) const {
    if (actual.faulted()) return actual.error->diagnostic();
    const bool alike =
        expected.error && actual.error
            ? expected.error->exception() == actual.error->exception() || is_open(actual) ||
                  expected.error->exception() == Check::limit
            : !expected.error && !actual.error && expected.structure == actual.structure;
    if (!alike) {
      const std::optional<Error>& raised = actual.error ? actual.error : expected.error;
      return Diagnostic{raised ? raised->diagnostic().where : Span{},
                        format("it {}, but the original {}", ending(actual), ending(expected))};
    }
    for (std::size_t v = 0; v < expected.values.size(); ++v) {
      const auto& [name, a] = expected.values[v];
      if (const Tensor& b = actual.values[v].second; a.dtype != b.dtype || a.shape != b.shape)
        return Diagnostic{{},
                          format("{} is {}[{}] instead of {}[{}]", name, b.dtype, join(b.shape),
                                 a.dtype, join(a.shape))};
    }
    return std::nullopt;
  }

  std::optional<Diagnostic> differ(const Case& call, const Outcome& actual, bool lenient) const {
    if (auto why = differ_in_form(call.expected, actual)) return why;
    if (is_open(actual)) return std::nullopt;
    for (std::size_t v = 0; v < call.expected.values.size(); ++v) {
      const auto& [name, value] = call.expected.values[v];
      for (std::int64_t k = 0; k < value.size(); ++k) {
        const Scalar expected = element(value, k);
        const Scalar found = element(actual.values[v].second, k);
        if (agree(expected, found, call.slack[v])) continue;
        if (lenient && !agree(expected, element(call.second.values[v].second, k), call.slack[v]))
          continue;
        return Diagnostic{
            {}, format("{} is {} instead of {}", element_name(name, value, k), found, expected)};
      }
    }
    return std::nullopt;
  }
};

Reference::Reference(const Compiler& compiler, const Program& program, const Sampling& sampling)
    : state_(std::make_shared<State>(compiler, program, sample_inputs(program, sampling), true)) {}

Reference::Reference(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                     const std::string& backend)
    : state_(std::make_shared<State>(compiler, program, std::vector(1, copy_inputs(inputs)), false,
                                     backend)) {}

std::size_t Reference::calls() const { return state_->cases.size(); }
const std::optional<Difference>& Reference::flaw() const { return state_->flaw; }

std::optional<Difference> Reference::compare(const Trial& changed) const {
  for (const Case& call : state_->cases)
    if (const auto why = state_->differ(call, changed(call.inputs), true))
      return Difference{*why, call.inputs};
  return std::nullopt;
}

std::optional<Difference> Reference::compare(const Program& changed,
                                             const std::string& backend) const {
  const State& state = *state_;
  if (!backend.empty()) return compare(Trial(state.compiler, changed, {backend, false, 0, false}));
  const std::int64_t limit = state.seeded ? changed_limit : 0;
  const Trial first(state.compiler, changed, {"interpreter", false, limit});
  const Trial second(state.compiler, changed,
                     {"shuffled", std::ranges::all_of(state.cases, &Case::audited), limit});
  for (const Case& call : state.cases) {
    const Outcome ordered = first(call.inputs);
    std::optional<Diagnostic> why = state.differ(call, ordered, true);
    if (why && ordered.error) return Difference{*why, call.inputs};
    const Outcome shuffled = second(call.inputs);
    const std::optional<Diagnostic> again = state.differ(call, shuffled, true);
    if (!why && !again) continue;
    const bool steady = why && again && why->message == again->message;
    if (!why) why = again;
    if (!steady && !shuffled.faulted())
      why->note({}, "the result depends on uninitialised memory or on the order of iterations");
    return Difference{*why, call.inputs};
  }
  return std::nullopt;
}

}  // namespace triode
