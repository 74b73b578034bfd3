#include "exceptions.hpp"

#include "../builtins/text.hpp"
#include "flow.hpp"

namespace triode::python {

/// A message has a `{}` for each of its values. One that cannot be compiled is left out.
void Exceptions::show(const Node& message, std::string& text, std::vector<Expr>& values) {
  Value whole;
  try {
    whole = concatenated(e_, {formatted(e_, e_.evaluate(message))});
  } catch (const Error& error) {
    if (!error.exception().empty()) throw;
    return;
  }
  if (!whole.as<Text>()) {
    text = *whole.as<std::string>();
    return;
  }
  const auto& pieces = whole.as<Text>()->pieces;
  const auto is_certain = [](const Text::Piece& piece) { return piece.when == Expr::condition(1); };
  const bool has_values = std::ranges::any_of(pieces, [&](const Text::Piece& piece) {
    return is_certain(piece) && piece.operand.as<Number>();
  });
  for (const Text::Piece& piece : pieces) {
    if (!is_certain(piece)) {
      if (!text.ends_with("...")) text += "...";
    } else if (const auto* number = piece.operand.as<Number>()) {
      text += "{}";
      values.push_back(number->expr);
    } else if (piece.field == 0) {
      text += has_values ? escape_braces(piece.text) : piece.text;
    } else if (!piece.operand.is_none()) {
      text += "[...]";
    }
  }
}

/// Raises `exception` unless the condition holds. With a `type`, the node is just the message.
void Exceptions::throw_exception(const Node& exception, const std::string& type,
                                 const Expr& unless) {
  if (unless.symbolic() && e_.assure(*unless.symbolic())) return;
  std::string name = type;
  const Node* message = &exception;
  if (type.empty()) {
    const bool called = exception.kind == Kind::call;
    const Value kind = e_.evaluate(called ? exception[0] : exception);
    if (!kind.as<Builtin>())
      e_.refuse("only built-in exceptions can be raised here, not {}; raise a ValueError, say",
                kind);
    name = kind.as<Builtin>()->name.substr(kind.as<Builtin>()->name.rfind('.') + 1);
    message = called && exception.size() > 1 ? &exception[1] : nullptr;
  }

  e_.flow().fork(unless, [&](bool holds) -> Bindings {
    if (holds) return Bindings{};
    std::string text;
    std::vector<Expr> values;
    if (message && *message) show(*message, text, values);
    if (name != "LinAlgError" || handler == nullptr) e_.raise(name, text, values);
    error_message_ = fill_message(text, std::vector<std::string>(values.size(), "..."));
    e_.flow().jump(*handler);
  });
}

void Exceptions::try_statement(const Node& statement) {
  const Node& handlers = statement[1];
  const Value type = handlers.size() == 1 && handlers[0][0] ? e_.evaluate(handlers[0][0]) : Value();
  if (!type.as<Builtin>() || type.as<Builtin>()->name != "numpy.linalg.LinAlgError" ||
      !statement.text.empty() || statement[3].size() > 0)
    e_.refuse(
        "'try' can be compiled only with one 'except np.linalg.LinAlgError'; catch any other "
        "exception around the call");
  const NameSet names = bound_names(statement);
  Frame* const own = e_.frame;
  const auto caught = [&] {
    const Setting inside(e_.frame, own);
    Bindings values = e_.flow().current(names);
    if (!handlers[0].text.empty()) values[handlers[0].text] = error_message_;
    return values;
  };
  const auto attempt = [&](Target& done) {
    e_.flow().adopt(e_.flow().escapable(caught, [&](Target& failed) {
      {
        const Setting catching(handler, &failed);
        e_.execute(statement[0]);
      }
      e_.execute(statement[2]);
      e_.flow().jump(done);
    }));
    e_.execute(handlers[0][1]);
  };
  e_.flow().adopt(e_.flow().escapable([&] { return e_.flow().current(names); }, attempt));
}

}  // namespace triode::python
