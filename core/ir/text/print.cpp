// Writes the text form. docs/ir.md describes it.

#include <cmath>

#include <triode/ir/names.hpp>
#include <triode/ir/program.hpp>

#include "lexer.hpp"

namespace triode {
namespace {

using detail::tighter;

std::string spell(const std::string& name) {
  const bool plain = !name.empty() && (name[0] < '0' || name[0] > '9') &&
                     std::ranges::all_of(name, detail::is_name_character);
  if (plain && !detail::is_keyword(name)) return name;
  const std::string quoted = quote(name);
  std::string escaped;
  for (const char c : quoted.substr(1, quoted.size() - 2))
    escaped += c == '`' ? "\\`" : std::string(1, c);
  return "`" + escaped + "`";
}

std::string print_constant(const Scalar& value) {
  if (is_integer(value.dtype)) return format("{}({})", value.dtype, value.integer);
  const Scalar real{real_type(value.dtype), 0, value.real};
  if (is_complex(value.dtype))
    return format("complex({}, {})", print_constant(real),
                  print_constant({real.dtype, 0, value.imag}));
  if (value.dtype == DType::f64) return to_string(value);
  if (value.dtype == DType::f16) return format("f16({})", value.cast(DType::f64));
  // Read as a double and then narrowed, the shortest digits could round twice.
  const std::string digits = to_string(value);
  const bool exact = static_cast<float>(std::strtod(digits.c_str(), nullptr)) == value.real;
  return format("f32({})", exact ? digits : to_string(value.cast(DType::f64)));
}

class Printer {
 public:
  explicit Printer(Annotations annotations) : annotate_(annotations == Annotations::keep) {}

  std::string program(const Program& program) {
    strict_ = program.strict;
    std::string text = definition("program", program, strict_);
    for (const Program& function : program.functions)
      text += "\n" + definition("function", function, false);
    std::string preamble = annotate_ ? format("triode {}\n", text_version) : "";
    for (const std::string& file : files_) preamble += format("source {}\n", quote(file));
    return preamble + text;
  }

  std::string part(const Region& body) { return region(body); }
  std::string part(const Op& op) { return std::visit(*this, op.what()); }
  std::string part(const Expr& expr) const { return expression(expr); }

  std::string operator()(const Tasklet& tasklet) {
    std::string sign = "=";
    if (tasklet.reduction) {
      const Prim prim = *tasklet.reduction;
      sign = prim == Prim::add ? "+=" : prim == Prim::mul ? "*=" : to_string(prim) + "=";
    }
    return format("{} {} {}", element(tasklet.target), sign, expression(tasklet.value));
  }

  std::string operator()(const Let& let) {
    const std::string value = expression(let.value);
    return format("let {} = {}", spell(names_.define(let.symbol)), value);
  }

  std::string operator()(const Check& check) {
    std::string text = format("check {} else {}({}", expression(check.condition),
                              spell(check.exception), quote(check.message));
    for (const Expr& value : check.values) text += ", " + expression(value);
    return text + ")";
  }

  std::string operator()(const Call& call) {
    const auto window = [&](const Window& operand) {
      const Names::Scope scope(names_);
      const std::string ranges = operand.dims.empty() ? "" : " for " + dims(operand.dims);
      return element(operand.memlet) + ranges;
    };
    const std::string inputs = join(call.inputs, ", ", window);
    std::string text =
        format("call {}({}) -> ({})", spell(call.kind), inputs, join(call.outputs, ", ", window));
    for (const auto& [key, value] : call.attributes)
      text += format(" [{} = {}]", spell(key), quote(value));
    return call.ordered ? text + " [ordered]" : text;
  }

  std::string operator()(const Invoke& invoke) {
    const auto operand = [&](const Invoke::Operand& given) {
      return given.array ? name(*given.array) : expression(*given.value);
    };
    return format(
        "invoke {}({}) -> ({})", spell(invoke.function), join(invoke.operands, ", ", operand),
        join(invoke.results, ", ", [&](const Memlet& result) { return element(result); }));
  }

  std::string operator()(const Nest& nest) {
    const Names::Scope scope(names_);
    const std::string ranges = dims(nest.dims);
    std::string schedule = nest.schedule.empty() ? "" : " " + spell(nest.schedule);
    for (const auto& [key, value] : nest.options)
      schedule += format(" [{} = {}]", spell(key), value);
    // Without `strict`, every order is open.
    const bool implied =
        nest.order == Nest::Order::fixed || (!strict_ && nest.order == Nest::Order::open);
    const std::string order = implied ? "" : format(" {}", nest.order);
    return format("{}{} {}{} {}", nest.kind, order, ranges, schedule, region(nest.body));
  }

  std::string operator()(const While& loop) { return "while " + region(loop.body); }

  std::string operator()(const Branch& branch) {
    const std::string then = format("if {} {}", expression(branch.condition), region(branch.then));
    return branch.otherwise.empty() ? then : then + " else " + region(branch.otherwise);
  }

  std::string operator()(const Exit& exit) {
    const std::string word = exit.kind == Exit::Kind::break_ ? "break" : "continue";
    return exit.depth == 1 ? word : format("{} {}", word, exit.depth);
  }

  std::string operator()(const Carry& carry) {
    return "carry " + join(carry.moves, ", ", [&](const Carry::Move& move) {
             return name(move.target) + " = " + name(move.source);
           });
  }

  std::string operator()(const Return& results) {
    const Return::Item* next = results.items.data();
    return "return " + result(next);
  }

 private:
  std::string definition(const char* word, const Program& program, bool strict) {
    const Names::Scope scope(names_);
    for (const Parameter& parameter : program.parameters)
      std::visit([&](const auto& p) { names_.define(p); }, parameter);
    const auto parameter = [&](const Parameter& p) {
      if (const auto* symbol = std::get_if<Symbol>(&p)) return name(*symbol) + ": index";
      return declaration(std::get<Container>(p));
    };
    std::string head =
        format("{} {}({})", word, spell(program.name), join(program.parameters, ", ", parameter));
    if (strict) head += "\n    strict";
    for (const Sym& requirement : program.requirements)
      head += "\n    requires " + print_condition(requirement, style_);
    for (const auto& [a, b] : program.overlaps)
      head += format("\n    overlap {}, {}", name(a), name(b));
    return format("{} {}\n", head, region(program.body));
  }

  template <class T>
  std::string name(const T& thing) const {
    return spell(names_(thing));
  }

  std::string integers(const std::vector<Sym>& values) const {
    return join(values, ", ", [&](const Sym& value) { return print_integer(value, style_); });
  }

  std::string element(const Memlet& memlet) const {
    const std::string container = name(memlet.container);
    return memlet.index.empty() ? container : format("{}[{}]", container, integers(memlet.index));
  }

  std::string expression(const Expr& expr, Precedence context = Precedence::any) const {
    if (expr.load()) return element(*expr.load());
    if (const Sym* value = expr.symbolic())
      return expr.dtype() == DType::b8 ? print_condition(*value, style_, context)
                                       : print_integer(*value, style_, context);
    if (const auto value = expr.constant()) return print_constant(*value);
    const auto operands = [&] {
      return join(expr.operands(), ", ", [&](const Expr& e) { return expression(e); });
    };
    if (expr.function()) return format("{}({})", quote(expr.function()->name), operands());
    if (expr.is(Prim::neg)) return "-" + expression(expr.operand(0), Precedence::primary);
    for (const auto& [sign, prim, precedence] : detail::infix_operators) {
      if (prim != expr.prim()) continue;
      const Precedence left = precedence == Precedence::comparison ? Precedence::sum : precedence;
      const std::string text = format("{} {} {}", expression(expr.operand(0), left), sign,
                                      expression(expr.operand(1), tighter(precedence)));
      return precedence < context ? "(" + text + ")" : text;
    }
    return format("{}{}({})", expr.maths() == Maths::libm ? "libm_" : "",
                  expr.is(Prim::cast) ? to_string(expr.dtype()) : to_string(expr.prim()),
                  operands());
  }

  std::string dims(const std::vector<Dim>& list) {
    return "(" +
           join(list, ", ",
                [&](const Dim& dim) {
                  const std::string range = integers({dim.begin}) + ":" + integers({dim.end});
                  return spell(names_.define(dim.index)) + " in " + range;
                }) +
           ")";
  }

  std::string declaration(const Container& container) const {
    std::string text = format("{}: {}", name(container), container.dtype());
    if (container.rank() > 0) text += format("[{}]", integers(container.shape()));
    const auto& order = container.layout().order;
    if (!order) text += format(" strides({})", integers(container.strides()));
    if (order && !std::ranges::is_sorted(*order)) text += format(" order({})", join(*order));
    if (container.sharding()) text += format(" {}", container.sharding());
    if (container.base() || container.place().empty()) return text;
    return format("{} in {}", text, spell(container.place()));
  }

  std::string local(const Container& container) {
    names_.define(container);
    if (container.role() == Container::Role::temporary) return "temp " + declaration(container);
    if (!container.base()) return "carried " + declaration(container);
    const std::string offset =
        container.offset() == 0 ? "" : format("[{}]", integers({container.offset()}));
    return format("view {} = {}{}", declaration(container), name(*container.base()), offset);
  }

  std::string result(const Return::Item*& next) const {
    const Return::Item& item = *next++;
    if (item.array) return name(*item.array);
    if (item.scalar)
      return format("{}({})", item.kind == ResultKind::python_scalar ? "python" : "numpy",
                    expression(*item.scalar));
    if (item.kind == ResultKind::none) return "none";
    std::vector<std::string> elements(item.length);
    for (std::string& text : elements) text = result(next);
    return format(item.kind == ResultKind::tuple ? "({})" : "[{}]", join(elements));
  }

  std::string position(const Span& span) {
    if (std::ranges::count(files_, span.file->name) == 0) files_.push_back(span.file->name);
    return format("{}:{}:{}:{}", std::ranges::find(files_, span.file->name) - files_.begin(),
                  span.line, span.column, span.length);
  }

  /// Numbers the operations of an expression in prefix order, and notes each that comes from
  /// another line than the one around it.
  void note_origins(const Expr& part, const Span& around, int& number, std::string& notes) {
    if (part.kind() != Expr::Kind::apply) return;
    const Span& own = part.origin() ? part.origin() : around;
    if (own.line != around.line || own.file->name != around.file->name)
      notes += format(" @{} {}", number, position(own));
    ++number;
    for (const Expr& operand : part.operands()) note_origins(operand, own, number, notes);
  }

  std::string annotation(const Op& op) {
    if (!annotate_) return "";
    std::string text = "  @" + quote(op.label());
    if (!op.span()) return text;
    text += " " + position(op.span());
    int number = 0;
    for (const Expr& expr : op.expressions()) note_origins(expr, op.span(), number, text);
    return text;
  }

  /// Each local is declared just before its first use, where its layout's symbols are known.
  std::string region(const Region& body) {
    const Names::Scope scope(names_);
    const std::string outer = indent_;
    indent_ += "  ";
    std::string text = "{";
    auto next = body.locals().begin();
    for (const Op& op : body.ops()) {
      for (; next != body.locals().end() && op.effects().touches(*next); ++next)
        text += "\n" + indent_ + local(*next);
      text += "\n" + indent_ + std::visit(*this, op.what());
      text += annotation(op);
    }
    indent_ = outer;
    return body.empty() ? "{}" : text + "\n" + outer + "}";
  }

  bool annotate_;
  bool strict_ = false;
  Names names_{[](const std::string& text) { return text; }};
  SymStyle style_{[this](const Symbol& symbol) { return name(symbol); }};
  std::vector<std::string> files_;
  std::string indent_;
};

}  // namespace

std::string print(const Program& program, Annotations annotations) {
  return Printer(annotations).program(program);
}

std::string print(const Region& region) { return Printer(Annotations::omit).part(region); }
std::string print(const Op& op) { return Printer(Annotations::omit).part(op); }
std::string print(const Expr& expr) { return Printer(Annotations::omit).part(expr); }

}  // namespace triode
