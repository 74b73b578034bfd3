// Raising exceptions. Their types are exact; their messages show numbers without formatting.

#include "evaluator.hpp"
#include "text.hpp"

namespace triode::python {

/// A message has a `{}` for each of its values. One that cannot be compiled is left out.
void Evaluator::show(const Node& message, std::string& text, std::vector<Expr>& values) {
  Value whole;
  try {
    whole = concatenated(*this, {formatted(*this, evaluate(message))});
  } catch (const Error& error) {
    if (!error.exception().empty()) throw;
    return;
  }
  if (!whole.as<Text>()) {
    text = *whole.as<std::string>();
    return;
  }
  for (const Text::Piece& piece : whole.as<Text>()->pieces) {
    if (piece.when != Expr::condition(1)) {
      if (!text.ends_with("...")) text += "...";
    } else if (const auto* number = piece.operand.as<Number>()) {
      text += "{}";
      values.push_back(number->expr);
    } else if (piece.field == 0 || !piece.operand.is_none()) {
      text += piece.field == 0 ? piece.text : "[...]";
    }
  }
}

/// Raises `exception` unless the condition holds. With a `type`, the node is just the message.
void Evaluator::throw_exception(const Node& exception, const std::string& type,
                                const Expr& unless) {
  if (unless.symbolic() && assure(*unless.symbolic())) return;
  std::string name = type;
  const Node* message = &exception;
  if (type.empty()) {
    const bool called = exception.kind == Kind::call;
    const Value kind = evaluate(called ? exception[0] : exception);
    if (!kind.as<Builtin>())
      refuse("only built-in exceptions can be raised here, not {}; raise a ValueError, say", kind);
    name = kind.as<Builtin>()->name.substr(kind.as<Builtin>()->name.rfind('.') + 1);
    message = called && exception.size() > 1 ? &exception[1] : nullptr;
  }

  fork(unless, [&](bool holds) {
    if (holds) return Bindings{};
    std::string text;
    std::vector<Expr> values;
    if (message && *message) show(*message, text, values);
    raise(name, text, values);
  });
}

}  // namespace triode::python
