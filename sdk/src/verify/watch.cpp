#include "watch.hpp"

#include <triode/support/log.hpp>

namespace triode::detail {
namespace {

constexpr std::int64_t many_elements = 200'000;
constexpr std::int64_t shown_elements = 12;

Reference reference_for(const Compiler& compiler, const Program& program,
                        const NamedTensors& inputs) {
  if (inputs.empty()) return {compiler, program};
  for (const auto& [name, tensor] : inputs)
    if (tensor.size() > many_elements)
      log::at(log::Level::warn, "verification runs on the interpreter, and '{}' is large for it",
              name);
  return {compiler, program, inputs};
}

}  // namespace

Watch::Watch(const Compiler& compiler, const Program& program, const NamedTensors& inputs)
    : reference_(reference_for(compiler, program, inputs)), seeded_(inputs.empty()) {
  if (reference_.calls() > 0) return;
  Diagnostic problem{{},
                     format("cannot verify '{}': it has no defined result on {}", program.name,
                            seeded_ ? "made-up inputs; give it real ones" : "these inputs")};
  if (const auto& flaw = reference_.flaw()) problem.note(flaw->why.where, "{}", flaw->why.message);
  throw Error(problem);
}

void Watch::after(const Step& step, const Span& span, const Program& program) {
  ++steps_;
  const std::optional<Difference> difference = reference_.compare(program);
  if (!difference) return;
  const Diagnostic& why = difference->why;
  Diagnostic report{span, format("step {}, {}, changes the result", steps_, step)};
  report.note(why.where, "{}", why.message);
  report.notes.insert(report.notes.end(), why.notes.begin(), why.notes.end());
  if (seeded_) report.note({}, "the inputs were\n{}", describe(difference->inputs, shown_elements));
  throw Error(report);
}

}  // namespace triode::detail
