// Prints a program as sequential C: arithmetic on f64 in any nest of loops, with one result.
// Anything else is refused at its source line.

#pragma once

#include <cmath>

#include <triode/ir/names.hpp>
#include <triode/plugin/backend.hpp>

namespace plain_c {
using namespace triode;

/// How run() ends, in the C and in the host alike.
enum class Status : int { done, misfit, no_memory };

class Printer {
 public:
  std::string program(const Program& program) {
    out_ = R"(#include <math.h>
#include <stdlib.h>
typedef long i64;
typedef struct { void* data; const i64 *shape, *strides; } Argument;
typedef void Deliver(void* host, int kind, int rank, const double*, const i64*, const i64*);
static i64 min(i64 a, i64 b) { return a < b ? a : b; }
static i64 max(i64 a, i64 b) { return a > b ? a : b; }
static i64 mod(i64 a, i64 b) { return b ? (a % b + b) % b : 0; }
static i64 floor_div(i64 a, i64 b) { return b ? (a - mod(a, b)) / b : 0; }
#define i64(condition) (condition)
#define select(c, a, b) ((c) ? (a) : (b))
static void release(double** storage) { free(*storage); }
int run(const Argument* arguments, Deliver* deliver, void* host) {
)";
    for (std::size_t k = 0; k < program.parameters.size(); ++k) {
      if (const auto* array = std::get_if<Container>(&program.parameters[k])) {
        line("double* {} = arguments[{}].data;", declare(*array), k);
      } else {
        const auto& symbol = std::get<Symbol>(program.parameters[k]);
        line("i64 {} = *(i64*)arguments[{}].data;", names_.define(symbol), k);
      }
    }
    const EntryConditions entry(program);
    for (const auto& [symbol, parameter, axis, stride] : entry.actual)
      line("i64 {} = arguments[{}].{}[{}];", names_.define(symbol), parameter,
           stride ? "strides" : "shape", axis);
    for (const Sym& condition : entry.conditions)
      line("if (!({})) return {};", text(condition), static_cast<int>(Status::misfit));
    region(program.body);
    return out_ + "return 0;\n}\n";
  }

 private:
  template <class... Args>
  void line(std::string_view pattern, const Args&... args) {
    out_ += format(pattern, args...) + "\n";
  }

  [[noreturn]] void lacks(const std::string& what) const {
    fail(where_, "the backend plain_c cannot print {}", what);
  }

  std::string declare(const Container& container) {
    if (container.dtype() != DType::f64) lacks(format("'{}', which is not of f64", container));
    return names_.define(container);
  }

  /// Core writes C++, whose functions of integers are templates.
  std::string text(const Sym& value) const {
    const SymStyle style{[&](const Symbol& symbol) { return names_(symbol); }, true};
    std::string c = value.atom() && value.atom()->is_condition() ? print_condition(value, style)
                                                                 : print_integer(value, style);
    for (std::size_t k = 0; (k = c.find("<i64>")) != std::string::npos;) c.erase(k, 5);
    return c;
  }

  std::string text(const Memlet& element) const {
    return format("{}[{}]", names_(element.container),
                  text(element.container.address(element.index)));
  }

  std::string text(const Expr& e) const {
    static const std::map<Prim, const char*> forms{
        {Prim::add, "({} + {})"}, {Prim::sub, "({} - {})"}, {Prim::mul, "({} * {})"},
        {Prim::div, "({} / {})"}, {Prim::neg, "(- {})"},    {Prim::cast, "(double)({})"},
        {Prim::abs, "fabs({})"},  {Prim::sqrt, "sqrt({})"}, {Prim::exp, "exp({})"}};
    if (e.symbolic()) return text(*e.symbolic());
    if (e.load()) return text(*e.load());
    if (e.dtype() != DType::f64) lacks(format("a value of type {}", e.dtype()));
    if (const auto number = e.constant())
      return format(std::isfinite(number->real) ? "{}" : "atof(\"{}\")", *number);
    if (!forms.contains(e.prim())) lacks(format("the function {}", e.prim()));
    std::vector<std::string> operands;
    for (const Expr& operand : e.operands()) operands.push_back(text(operand));
    return fill(forms.at(e.prim()), operands);
  }

  /// Locals come in order of first use, and their sizes may depend on what precedes that.
  void region(const Region& body) {
    auto next = body.locals().begin();
    for (const Op& op : body.ops()) {
      where_ = op.span();
      for (; next != body.locals().end() && op.effects().touches(*next); ++next) local(*next);
      std::visit([&](const auto& what) { statement(what); }, op.what());
    }
  }

  void statement(const Let& let) {
    const std::string value = text(let.value);
    line("i64 {} = {};", names_.define(let.symbol), value);
  }

  void local(const Container& container) {
    if (container.role() == Container::Role::carried) lacks("an array that is rebound");
    const std::string name = declare(container);
    if (const Container* base = container.base())
      return line("double* {} = {} + {};", name, names_(*base), text(container.offset()));
    if (container.rank() == 0) return line("double {}[1];", name);
    line("__attribute__((cleanup(release))) double* {} = calloc(1 + {}, sizeof(double));", name,
         text(product(container.shape())));
    line("if (!{}) return {};", name, static_cast<int>(Status::no_memory));
  }

  void statement(const Tasklet& tasklet) {
    const Expr value = tasklet.reduction
                           ? Expr(*tasklet.reduction, {Expr(tasklet.target), tasklet.value})
                           : tasklet.value;
    line("{} = {};", text(tasklet.target), text(value));
  }

  /// In order is a right way to run a map and a reduce, too.
  void statement(const Nest& nest) {
    for (const Dim& dim : nest.dims) {
      const std::string i = names_.define(dim.index);
      line("for (i64 {} = {}; {} < {}; ++{})", i, text(dim.begin), i, text(dim.end), i);
    }
    line("{");
    region(nest.body);
    line("}");
  }

  void statement(const Return& results) {
    const auto& [kind, length, array, scalar] = results.items.front();
    const auto list = [&](const std::vector<Sym>& values) {
      return format("(i64[]){{}0}", join(values, "", [&](auto& v) { return text(v) + ", "; }));
    };
    if (array) {
      line("deliver(host, {}, {}, {}, {}, {});", static_cast<int>(kind), array->rank(),
           names_(*array), list(array->shape()), list(array->strides()));
    } else if (scalar && scalar->dtype() == DType::f64) {
      line("deliver(host, {}, 0, &(double){{}}, 0, 0);", static_cast<int>(kind), text(*scalar));
    } else if (kind != ResultKind::none) {
      lacks("a result that is not one array or float");
    }
    line("return 0;");
  }

  void statement(const auto&) { lacks("this operation"); }

  /// Users' names may be anything, so these are v, v_2, v_3 and so on.
  Names names_{[](const std::string&) { return "v"; }};
  Span where_;
  std::string out_;
};

}  // namespace plain_c
