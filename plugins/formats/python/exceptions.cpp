// Raising exceptions. Their types are exact; their messages show values without formatting.

#include "evaluator.hpp"

namespace triode::python {
namespace {

void show_value(const Value& value, std::string& text, std::vector<Expr>& values) {
  if (const auto* number = value.as<Number>()) {
    text += "{}";
    values.push_back(number->expr);
  } else if (const auto* items = value.items()) {
    text += "(";
    for (const Value& item : *items) {
      if (&item != items->data()) text += ", ";
      show_value(item, text, values);
    }
    text += items->size() == 1 ? ",)" : ")";
  } else {
    text += value.as<std::string>() ? *value.as<std::string>() : to_string(value);
  }
}

bool is_format_call(const Node& node) {
  return node.kind == Kind::call && node[0].kind == Kind::attribute && node[0].text == "format" &&
         node[0][0].kind == Kind::string;
}

}  // namespace

/// Adds to a message, which has a `{}` for each of its values.
void Evaluator::show(const Node& message, std::string& text, std::vector<Expr>& values) {
  if (message.kind == Kind::fstring) {
    for (const Node& part : message.children)
      show(part.kind == Kind::replacement ? part[0] : part, text, values);
  } else if (is_format_call(message)) {
    text += message[0][0].text;
    for (const Node& argument : std::span(message.children).subspan(1))
      if (argument.kind != Kind::keyword && argument.kind != Kind::starred)
        if (const Value value = evaluate(argument); value.as<Number>())
          values.push_back(value.as<Number>()->expr);
  } else if (message.kind == Kind::binary && message.text == "%" &&
             message[0].kind == Kind::string) {
    text += message[0].text + " % ";
    show(message[1], text, values);
  } else {
    show_value(evaluate(message), text, values);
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
