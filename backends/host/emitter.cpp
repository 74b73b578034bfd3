// Functions and the entry point.

#include <triode/analysis/machine.hpp>
#include <triode/host/emitter.hpp>

#include <triode/plugin/backend.hpp>

namespace triode::host {

std::string prelude() {
  constexpr const char* scalars =
#include "scalars.inc"
      ;
  return scalars + prelude_after_arithmetic();
}

std::string prelude_after_arithmetic() {
  return format("#define TRIODE_GRAIN {}\n#define TRIODE_MOST_CHUNKS {}\n", machine().thread_grain,
                Schedule::most_chunks) +
#include "prelude.inc"
      ;
}

Emitter::Emitter(const Program& program, const Aliases& aliases)
    : Statements(program, aliases, cfamily::Target::host), safepoints_(program, aliases) {}

Emitter::Signature Emitter::signature(const Effects& effects, const Accumulators* own) const {
  Signature result{{"triode_call* call"}, {"call"}};
  const auto add = [&](const std::string& type, const std::string& name) {
    result.parameters.push_back(type + " " + name);
    result.arguments.push_back(name);
  };
  for (const Symbol& symbol : effects.symbols) add("i64", print_.names(symbol));
  for (const Container& container : effects.touched()) {
    if (own && own->contains(container)) continue;
    const std::string type = to_string(stored(container.dtype()));
    if (print_.variables.contains(container)) {
      add(type, print_.names(container));
      continue;
    }
    add(type + (is_aliased(container, effects) ? "*" : "* __restrict"), print_.names(container));
  }
  return result;
}

void Emitter::entry(const std::string& body, const Signature& signature) {
  out_.open("extern \"C\" int triode_main(triode_call* call, const triode_argument* arguments)");
  for (std::size_t k = 0; k < program_.parameters.size(); ++k) {
    const std::string data = format("arguments[{}].data", k);
    if (const auto* symbol = std::get_if<Symbol>(&program_.parameters[k])) {
      out_.line("const i64 {} = *static_cast<i64*>({});", print_.names(*symbol), data);
      continue;
    }
    const auto& array = std::get<Container>(program_.parameters[k]);
    out_.line(print_.variables.contains(array) ? "const auto {} = *static_cast<{}*>({});"
                                               : "auto* const {} = static_cast<{}*>({});",
              print_.names(array), stored(array.dtype()), data);
  }
  const EntryConditions entry(program_);
  for (const auto& [symbol, parameter, axis, stride] : entry.actual)
    out_.line("const i64 {} = arguments[{}].{}[{}];", print_.names.define(symbol), parameter,
              stride ? "strides" : "shape", axis);
  for (const Sym& condition : entry.conditions)
    out_.line("if ({}) return 0;", print_.condition(!condition));
  call_body(format("{}({});", body, join(signature.arguments)));
  out_.line("return 1;");
  out_.close();
}

Source Emitter::pieces() {
  define_functions();
  const Effects& effects = program_.body.effects();
  for (const Parameter& parameter : program_.parameters) {
    const std::string name = std::visit([&](auto& p) { return print_.names.define(p); }, parameter);
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || array->rank() > 0 || effects.exposed.contains(*array) ||
        is_on_device(*array))
      continue;
    const auto changes_it = [&](const Container& c) { return aliases_.may_share(c, *array); };
    if (std::ranges::none_of(effects.writes, changes_it)) print_.variables[*array] = name;
  }

  const std::string body = print_.names.fresh(program_.name);
  const Signature parameters = signature(effects, nullptr);
  out_.open("static void {}({})", body, join(parameters.parameters));
  region(program_.body);
  out_.close("\n");
  entry(body, parameters);
  Source source{"namespace triode::kernel::program {\n\n" + functions_, tasks_,
                "}  // namespace\n"};
  source.pieces.push_back(out_.text());
  // Tasks may call the program's functions, which are static.
  if (has_foreign_declarations_ || !program_.functions.empty())
    source.pieces = {join(source.pieces, "")};
  return source;
}

}  // namespace triode::host
