// Region, and a class for each kind of operation. A constructor's parameters are its fields.

#include "binding.hpp"

namespace triode::python::ir {
namespace {

/// Everything that walks a graph recurses.
constexpr int most_nesting = 200;

int nesting_of(const Region& region) {
  int deepest = 0;
  for (const Op& op : region.ops())
    for (const Region& inner : op.regions()) deepest = std::max(deepest, 1 + nesting_of(inner));
  return deepest;
}

using Body = std::variant<Region, std::vector<Op>>;

Region body_of(const Body& given) {
  Region region = given.index() == 0 ? std::get<Region>(given) : Region(std::get<1>(given));
  if (nesting_of(region) >= most_nesting)
    fail("operations are nested more than {} deep", most_nesting);
  return region;
}

/// The enumerator whose name, in the order of the enumeration, is `given`.
template <class Enum>
Enum chosen(const std::string& given, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, given);
  if (found == names.end()) fail("'{}' is none of {}", given, join(names));
  return static_cast<Enum>(found - names.begin());
}

Expr element_or_scalar(const Operand& target) { return target.like(target.number.dtype); }

template <class Items>
auto listed(const Items& items) {
  return std::vector(items.begin(), items.end());
}

/// The class of one kind. Its fields also serve `match` statements and Op.replace().
template <class Kind>
class OpClass {
 public:
  OpClass(nb::module_& module, const char* name, const char* help) : type_(module, name, help) {}

  template <class... Parameters, class... Names>
  OpClass& made_by(Kind (*make)(Parameters...), const Names&... names) {
    const auto construct = [make](OpOf<Kind>* self, Parameters... given) {
      new (self) OpOf<Kind>(make(given...));
    };
    type_.def("__init__", construct, names...);
    return *this;
  }

  template <class Read>
  OpClass& field(const char* name, Read read) {
    type_.def_prop_ro(name,
                      [read](const OpOf<Kind>& self) { return std::invoke(read, self.get()); });
    names_.append(name);
    type_.attr("__match_args__") = nb::tuple(names_);
    return *this;
  }

 private:
  nb::class_<OpOf<Kind>, Op> type_;
  nb::list names_;
};

Op with_fields(nb::pointer_and_handle<Op> self, const nb::kwargs& changes) {
  nb::dict fields;
  for (const nb::handle name : self.h.attr("__match_args__")) fields[name] = self.h.attr(name);
  fields.update(changes);
  return self.p->with(nb::cast<Op>(self.h.type()(**fields)).what());
}

using Substitutions =
    nb::typed<nb::dict, std::variant<Expr, Container>, std::variant<Size, Container>>;

template <class Part>
Part substituted(const Part& self, const Substitutions& changes) {
  Remap remap;
  for (const auto [key, value] : changes) {
    const Container* from = nullptr;
    const Container* to = nullptr;
    const Expr* symbol = nullptr;
    if (nb::try_cast(key, from) && nb::try_cast(value, to) && from && to) {
      if (from->rank() != to->rank() || from->dtype() != to->dtype())
        fail("'{}' and '{}' differ in their type or their number of axes", *from, *to);
      remap.set(*from, *to);
    } else if (const auto size = to_operand(value); size && nb::try_cast(key, symbol) && symbol) {
      remap.set(symbol_of(*symbol), Size{*size}.value());
    } else {
      throw nb::type_error("substitute() maps symbols to sizes, and containers to containers");
    }
  }
  return remap.refresh_definitions()(self);
}

constexpr auto substitute_help =
    "A copy with other symbols or containers. What it defines is new, so it can stand beside this.";

Tasklet make_tasklet(const Operand& target, const Operand& value,
                     const std::optional<std::string>& reduction) {
  const Memlet element = element_of(element_or_scalar(target));
  const DType dtype = element.container.dtype();
  const std::optional<Prim> prim = reduction ? parse_prim(*reduction) : std::nullopt;
  if (reduction && (!prim || !identity(*prim, dtype)))
    fail("'{}' is not a reduction of {}", *reduction, dtype);
  if (value.like(dtype).dtype() != dtype)
    fail("'{}' holds {}, but is given {}; use cast()", element.container, dtype,
         value.like(dtype).dtype());
  return {element, value.like(dtype), prim};
}

Nest make_nest(const std::string& kind, const std::vector<Dim>& dims, const Body& body,
               const std::string& schedule, const std::string& order) {
  return {chosen<Nest::Kind>(kind, {"map", "reduce", "loop"}), dims, body_of(body), schedule,
          chosen<Nest::Order>(order, {"fixed", "library", "pairwise", "open"})};
}

using Returned = std::variant<Container, Expr>;

Return make_return(const std::vector<Returned>& values) {
  Return made;
  if (values.size() != 1)
    made.items.push_back(
        {values.empty() ? ResultKind::none : ResultKind::tuple, static_cast<int>(values.size())});
  for (const Returned& value : values) {
    const auto* array = std::get_if<Container>(&value);
    made.items.push_back(
        array && array->rank() > 0
            ? Return::Item{ResultKind::array, 0, *array}
            : Return::Item{.kind = ResultKind::numpy_scalar,
                           .scalar = array ? Expr(Memlet{*array}) : std::get<Expr>(value)});
  }
  return made;
}

std::vector<Returned> returned_by(const Return& self) {
  std::vector<Returned> values;
  for (const Return::Item& item : self.items)
    if (item.array || item.scalar)
      values.push_back(item.array ? Returned(*item.array) : *item.scalar);
  return values;
}

void bind_kinds(nb::module_& module) {
  OpClass<Tasklet>(module, "Tasklet",
                   "target = value, or with a reduction such as 'add', target += value.")
      .made_by(make_tasklet, "target"_a, "value"_a, "reduction"_a = nb::none())
      .field("target", [](const Tasklet& self) { return Expr(self.target); })
      .field("value", &Tasklet::value)
      .field("reduction", [](const Tasklet& self) {
        return self.reduction ? std::optional(to_string(*self.reduction)) : std::nullopt;
      });
  OpClass<Let>(module, "Let",
               "Defines a symbol, for the rest of its region, as an int64 that may depend on data.")
      .made_by(
          +[](const Expr& symbol, const Operand& value) {
            return Let{symbol_of(symbol), value.like(DType::i64)};
          },
          "symbol"_a, "value"_a)
      .field("symbol", [](const Let& self) { return Expr(Sym(self.symbol)); })
      .field("value", &Let::value);
  using Text = const std::string&;
  OpClass<Check>(module, "Check",
                 "Raises unless the condition holds. The message has a {} for each value.")
      .made_by(
          +[](const Expr& condition, Text exception, Text message,
              const std::vector<Expr>& values) {
            return Check{condition, exception, message, values};
          },
          "condition"_a, "exception"_a, "message"_a, "values"_a = nb::tuple())
      .field("condition", &Check::condition)
      .field("exception", &Check::exception)
      .field("message", &Check::message)
      .field("values", &Check::values);
  using Windows = const std::vector<Window>&;
  OpClass<Call>(module, "Call", "A library node, such as 'matmul'.")
      .made_by(
          +[](Text kind, Windows inputs, Windows outputs,
              const std::map<std::string, std::string>& attributes, bool ordered) {
            return Call{kind, inputs, outputs, attributes, ordered};
          },
          "kind"_a, "inputs"_a, "outputs"_a, "attributes"_a = nb::dict(), "ordered"_a = false)
      .field("kind", &Call::kind)
      .field("inputs", &Call::inputs)
      .field("outputs", &Call::outputs)
      .field("attributes", &Call::attributes)
      .field("ordered", &Call::ordered);
  OpClass<Nest>(module, "Nest", "A 'map', a 'reduce' or a 'loop' over a range.")
      .made_by(make_nest, "kind"_a, "dims"_a, "body"_a, "schedule"_a = "", "order"_a = "fixed")
      .field("kind", [](const Nest& self) { return to_string(self.kind); })
      .field("dims", &Nest::dims)
      .field("body", &Nest::body)
      .field("schedule", &Nest::schedule)
      .field("order", [](const Nest& self) {
        return self.order == Nest::Order::fixed ? "fixed" : to_string(self.order);
      });
  OpClass<While>(module, "While", "Repeats its body until something exits.")
      .made_by(
          +[](const Body& body) { return While{body_of(body)}; }, "body"_a)
      .field("body", &While::body);
  OpClass<Branch>(module, "Branch", "Runs one of two regions.")
      .made_by(
          +[](const Expr& condition, const Body& then, const Body& otherwise) {
            return Branch{condition, body_of(then), body_of(otherwise)};
          },
          "condition"_a, "then"_a, "otherwise"_a = nb::tuple())
      .field("condition", &Branch::condition)
      .field("then", &Branch::then)
      .field("otherwise", &Branch::otherwise);
  OpClass<Exit>(module, "Exit", "A 'break' or a 'continue' of the loop that many levels out.")
      .made_by(
          +[](Text kind, int depth) {
            return Exit{chosen<Exit::Kind>(kind, {"break", "continue"}), depth};
          },
          "kind"_a, "depth"_a = 1)
      .field(
          "kind",
          [](const Exit& self) { return self.kind == Exit::Kind::break_ ? "break" : "continue"; })
      .field("depth", &Exit::depth);
  OpClass<Return>(module, "Return", "Ends the program with None, with one value or with a tuple.")
      .made_by(make_return, "values"_a = nb::tuple())
      .field("values", returned_by);
  OpClass<Carry>(module, "Carry",
                 "Hands storage to carried containers. It can be read, but not made.")
      .field("moves", [](const Carry& self) {
        std::vector<std::pair<Container, Container>> moves;
        for (const auto& [target, source] : self.moves) moves.emplace_back(target, source);
        return moves;
      });
  OpClass<Invoke>(module, "Invoke",
                  "Calls one of the graph's functions. It can be read, but not made.")
      .field("function", &Invoke::function)
      .field("operands", [](const Invoke& self) {
        std::vector<Returned> operands;
        for (const Invoke::Operand& one : self.operands)
          operands.push_back(one.array ? Returned(*one.array) : *one.value);
        return operands;
      });
}

}  // namespace

void bind_operations(nb::module_& module) {
  const auto with_expressions = [](const Op& self, const Callable<Expr(Expr)>& change) {
    return self.with_expressions([&](const Expr& expr) {
      const std::optional<Operand> made = to_operand(change(nb::cast(expr, nb::rv_policy::copy)));
      if (!made || made->like(expr.dtype()).dtype() != expr.dtype())
        throw nb::type_error("the function must return an Expr of the type that it is given");
      return made->like(expr.dtype());
    });
  };
  nb::class_<Op>(module, "Op", "An operation. It never changes.")
      .def_prop_ro("label", &Op::label)
      .def_prop_ro(
          "location", [](const Op& self) { return self.span() ? to_string(self.span()) : ""; },
          "file:line:column")
      .def_prop_ro("reads", [](const Op& self) { return listed(self.effects().reads); })
      .def_prop_ro("writes", [](const Op& self) { return listed(self.effects().writes); })
      .def_prop_ro(
          "symbols",
          [](const Op& self) {
            return expressions_of(
                Index(self.effects().symbols.begin(), self.effects().symbols.end()));
          },
          "Those that it uses and does not define.")
      .def_prop_ro("regions", &Op::regions)
      .def_prop_ro("expressions", &Op::expressions, "Those that it evaluates itself.")
      .def("replace", with_fields, nb::sig("def replace(self, /, **fields: object) -> typing.Self"),
           "A copy with other fields, and the same label and location.")
      .def("with_expressions", with_expressions, "change"_a)
      .def("substitute", substituted<Op>, "changes"_a,
           nb::sig("def substitute(self, changes: dict[typing.Any, Expr | Container | int]) -> "
                   "typing.Self"),
           substitute_help)
      .def("__repr__", [](const Op& self) { return print(self); });

  nb::class_<Region>(module, "Region", "Operations in order, and the temporaries that they share.")
      .def(nb::init<std::vector<Op>, std::vector<Container>>(), "ops"_a = nb::tuple(),
           "locals"_a = nb::tuple())
      .def_prop_ro("ops", [](const Region& self) { return self.ops(); })
      .def_prop_ro("locals", [](const Region& self) { return self.locals(); })
      .def("substitute", substituted<Region>, "changes"_a,
           nb::sig(
               "def substitute(self, changes: dict[typing.Any, Expr | Container | int]) -> Region"),
           substitute_help)
      .def("__repr__", [](const Region& self) { return print(self); });
  bind_kinds(module);
}

}  // namespace triode::python::ir
