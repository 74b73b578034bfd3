// The evaluator's parts.

#include "evaluator.hpp"

#include "../flow/exceptions.hpp"
#include "../flow/flow.hpp"
#include "../flow/recursion.hpp"
#include "../flow/streams.hpp"
#include "../host/callbacks.hpp"
#include "../host/changes.hpp"
#include "../host/host_classes.hpp"
#include "../host/inputs.hpp"
#include "../host/results.hpp"
#include "../modules/modules.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
#include "budget.hpp"
#include "calls.hpp"
#include "dialect.hpp"

namespace triode::python {

struct Evaluator::Parts {
  Evaluator& e;
  Numbers numbers{e, e.plan(), e.request().host != nullptr};
  Budget budget{e};
  Calls calls{e};
  Callbacks callbacks{e};
  Recursion recursion{e};
  Flow flow{e};
  Exceptions exceptions{e};
  Generators generators{e};
  Lists lists{e};
  Classes classes{e};
  Inputs inputs{e};
  HostClasses host_classes{e};
  Changes changes{e};
  Results results{e};
  Modules modules{e};
};

Evaluator::Evaluator(const ReadRequest& request, const Registry& registry, Plan& plan,
                     Dialect& dialect, Obstacles& obstacles)
    : request_(request),
      registry_(registry),
      plan_(plan),
      dialect_(dialect),
      obstacles_(obstacles),
      parts_(new Parts{*this}) {
  program.strict = request.strict;
  serves_any_sizes = request.for_any_sizes_but.has_value();
  float_errors = request.float_errors;
  if (request.differentiated) derivatives.push_back(Derivative::reverse);
}

Evaluator::~Evaluator() = default;

Numbers& Evaluator::numbers() const { return parts_->numbers; }
Budget& Evaluator::budget() const { return parts_->budget; }
Calls& Evaluator::calls() const { return parts_->calls; }
Callbacks& Evaluator::callbacks() const { return parts_->callbacks; }
Recursion& Evaluator::recursion() const { return parts_->recursion; }
Flow& Evaluator::flow() const { return parts_->flow; }
Exceptions& Evaluator::exceptions() const { return parts_->exceptions; }
Generators& Evaluator::generators() const { return parts_->generators; }
Lists& Evaluator::lists() const { return parts_->lists; }
Classes& Evaluator::classes() const { return parts_->classes; }
Inputs& Evaluator::inputs() const { return parts_->inputs; }
HostClasses& Evaluator::host_classes() const { return parts_->host_classes; }
Changes& Evaluator::changes() const { return parts_->changes; }
Results& Evaluator::results() const { return parts_->results; }
Modules& Evaluator::modules() const { return parts_->modules; }

bool Evaluator::is_exact_here() const {
  return scope().library ? numbers().exact : !dialect().is_active() && !numbers().as_numba;
}

Value Evaluator::call(const Value& callee, CallArguments arguments) {
  return calls().make_call(callee, std::move(arguments));
}

}  // namespace triode::python
