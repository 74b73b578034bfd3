#include "step_verifier.hpp"

#include <triode/support/log.hpp>

namespace triode::detail {
namespace {

constexpr std::int64_t many_elements = 200'000;
constexpr std::int64_t shown_elements = 12;

Standard::Make references_on(const Compiler& compiler, const NamedTensors& inputs) {
  if (inputs.empty()) return [&](const Program& program) { return Reference(compiler, program); };
  for (const auto& [name, tensor] : inputs)
    if (tensor.size() > many_elements)
      log::at(log::Level::warn, "verification runs on the interpreter, and '{}' is large for it",
              name);
  return [&](const Program& program) { return Reference(compiler, program, inputs); };
}

}  // namespace

StepVerifier::StepVerifier(const Compiler& compiler, const Program& program,
                           const NamedTensors& inputs)
    : compiler_(compiler),
      latest_(program),
      standard_(program, references_on(compiler, inputs)),
      seeded_(inputs.empty()) {
  const Reference& reference = standard_.reference(false);
  if (reference.calls() > 0) return;
  Diagnostic problem{{},
                     format("cannot verify '{}': it has no defined result on {}", program.name,
                            seeded_ ? "made-up inputs; give it real ones" : "these inputs")};
  if (const auto& flaw = reference.flaw()) problem.note(flaw->why.where, "{}", flaw->why.message);
  throw Error(problem);
}

void StepVerifier::after(const Step& step, const Span& span, const Program& program) {
  ++steps_;
  const bool departs = departure(latest_, step, Licence::none, compiler_.registry()).has_value();
  const std::optional<Difference> difference = standard_.reference(departs).compare(program);
  latest_ = program;
  if (departs) standard_.move_to(program);
  if (!difference) return;
  const Diagnostic& why = difference->why;
  Diagnostic report{span, format("step {}, {}, changes the result", steps_, step)};
  report.note(why.where, "{}", why.message);
  report.notes.insert(report.notes.end(), why.notes.begin(), why.notes.end());
  if (seeded_) report.note({}, "the inputs were\n{}", describe(difference->inputs, shown_elements));
  throw Error(report);
}

}  // namespace triode::detail
