// Programs: functions whose parameters may have types.

#include "../evaluator/evaluator.hpp"
#include "../objects/classes.hpp"
#include "dace_dialect.hpp"

namespace triode::python {
namespace {

/// In a shape, DaCe's `/` rounds down.
Node with_whole_quotients(Node node) {
  if (node.kind == Kind::binary && node.text == "/") node.text = "//";
  for (Node& child : node.children) child = with_whole_quotients(std::move(child));
  return node;
}

bool is_from_dialect(const Node& node) {
  if (node.kind == Kind::name)
    return node.text == "dace" || node.text == "dc" || node.text == "triode";
  return (node.kind == Kind::attribute || node.kind == Kind::subscript) && is_from_dialect(node[0]);
}

bool has_parameter(const Function& function, const std::string& name) {
  return std::ranges::count((*function.syntax)[0].children, name, &Node::text) > 0;
}

}  // namespace

bool DaceDialect::is_typed(const Node& function) {
  return std::ranges::any_of(function[0].children, [](const Node& parameter) {
    return parameter[0].kind == Kind::subscript && is_from_dialect(parameter[0]);
  });
}

/// A DType or an ArrayType. Any other annotation says nothing.
std::optional<Value> DaceDialect::type_of(const Node& annotation) {
  if (!annotation) return std::nullopt;
  if (annotation.kind == Kind::binary && annotation.text == "@") return type_of(annotation[0]);
  if (annotation.kind == Kind::string)
    return type_of(python::parse(
        std::make_shared<const SourceFile>(SourceFile{"<annotation>", annotation.text}))[0][0]);
  if (annotation.kind == Kind::subscript && annotation[0].text == "Optional")
    return type_of(annotation[1]);
  const Setting<Call*> unbound(current, nullptr);
  Value type;
  try {
    type = e_.evaluate(with_whole_quotients(annotation));
  } catch (const Error&) {
    if (is_from_dialect(annotation)) throw;
  }
  static const NameSet numbers{"builtins.bool", "builtins.int", "builtins.float",
                               "builtins.complex"};
  if (type.as<Builtin>() && numbers.contains(type.as<Builtin>()->name))
    return e_.call("numpy.dtype", {type});
  return type.as<DType>() || type.as<ArrayType>() ? std::optional(type) : std::nullopt;
}

Function DaceDialect::as_program(const Function& function, const Node* decorator) {
  Function program = function;
  program.types.emplace();
  const std::vector<Node>& parameters = (*function.syntax)[0].children;
  Frame frame{function.scope};
  const Setting inside(e_.frame, &frame);
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const bool is_listed = decorator && decorator->kind == Kind::call &&
                           k + 1 < decorator->size() && (*decorator)[k + 1].kind != Kind::keyword;
    if (const auto type = type_of(is_listed ? (*decorator)[k + 1] : parameters[k][0]))
      program.types->emplace(parameters[k].text, *type);
  }
  return program;
}

void DaceDialect::prepare(Function& function) {
  rewrite(function);
  if (function.handle >= 0) return receive_types(function);
  if (!function.scope->library && is_typed(*function.syntax))
    function = as_program(function, nullptr);
}

std::optional<Value> DaceDialect::decorated(const Value& function, const Node& decorator,
                                            const std::string& name) {
  const std::string own = dialect_name(name);
  if (!function.as<Function>() || (own != "program" && own != "method")) return std::nullopt;
  return make_object<Function>(as_program(*function.as<Function>(), &decorator));
}

void DaceDialect::receive_types(Function& function) {
  const HostValue types = e_.request().host->attribute(function.handle, "<types>");
  if (types.kind != HostValue::Kind::dict) return;
  function.types.emplace();
  for (std::size_t k = 0; k < types.keys.size(); ++k)
    function.types->emplace(types.keys[k], from_text(types.items[k].text));
}

std::string DaceDialect::size_name(const std::string& argument, int axis) const {
  const bool is_typed = entry_ && entry_->types && entry_->types->contains(argument);
  const auto* type = is_typed ? entry_->types->at(argument).as<ArrayType>() : nullptr;
  const auto symbol =
      type && axis < std::ssize(type->shape) ? type->shape[axis].symbol() : std::nullopt;
  const auto is_given = [&](const auto& keyword) { return keyword.first == symbol->name(); };
  const bool is_free = symbol && !has_parameter(*entry_, symbol->name()) &&
                       std::ranges::none_of(e_.request().keywords, is_given);
  return is_free ? symbol->name() : format("{}.n{}", argument, axis);
}

void DaceDialect::complete(CallArguments& given) {
  if (!entry_->types) return;
  const std::vector<Node>& parameters = (*entry_->syntax)[0].children;
  const auto keyword = [&](const std::string& name) {
    return std::ranges::find(given.keywords, name, &std::pair<std::string, Value>::first);
  };
  Call sizes;
  const Setting inside(current, &sizes);
  for (const auto& [name, value] : given.keywords)
    if (value.as<Number>() && !has_parameter(*entry_, name))
      sizes.symbols.emplace(name, value.as<Number>()->expr);
  for (std::size_t k = given.positional.size() + entry_->bound.size(); k < parameters.size(); ++k) {
    const std::string& name = parameters[k].text;
    if (keyword(name) != given.keywords.end() || parameters[k][1] || !entry_->types->contains(name))
      continue;
    const Value& type = entry_->types->at(name);
    const auto* array = type.as<ArrayType>();
    if (!array && *type.as<DType>() == DType::i64) {
      given.keywords.emplace_back(name, Value::integer(e_.index_parameter(name, {})));
      // A shape may use a symbol of the same name.
      sizes.symbols.emplace(name, given.keywords.back().second.as<Number>()->expr);
      continue;
    }
    Shape shape = array ? array->shape : Shape();
    for (Sym& extent : shape) {
      for (const Symbol& symbol : extent.symbols()) value_of(symbol.name(), true);
      extent = resolved(extent);
    }
    const Container argument(Container::Role::argument, name,
                             array ? array->dtype : *type.as<DType>(), Layout::dense(shape));
    e_.program.parameters.emplace_back(argument);
    given.keywords.emplace_back(
        name, array ? Value(Array(argument)) : Value(Number{Expr(Memlet{argument})}));
  }
  for (const auto& [name, value] : sizes.symbols)
    if (keyword(name) == given.keywords.end() && !has_parameter(*entry_, name))
      given.keywords.emplace_back(name, Number{value, true});
}

DaceDialect::Call& DaceDialect::begin_call(const Function& function, CallArguments& given) {
  Call& call = calls_.emplace_back(Call{.caller = current});
  std::erase_if(given.keywords, [&](const std::pair<std::string, Value>& keyword) {
    const auto* number = keyword.second.as<Number>();
    if (number == nullptr || has_parameter(function, keyword.first)) return false;
    call.symbols.emplace(keyword.first, is_integer(number->dtype()) ? Expr(e_.symbol(number->expr))
                                                                    : e_.hold(number->expr));
    return true;
  });
  return call;
}

/// DaCe adds and drops axes of one element to make an argument fit.
Value DaceDialect::fitted(const std::string& name, const Value& given, const ArrayType& type,
                          bool is_entry) {
  const Value value = given.as<Number>() && !is_entry ? e_.call("numpy.array", {given}) : given;
  const auto* array = value.as<Array>();
  Shape shape = array ? array->shape() : Shape();
  const std::size_t rank = type.shape.size();
  for (std::size_t axis = 0;
       array && axis < std::min(shape.size(), rank) + 1 && shape.size() != rank;) {
    const bool has_one = axis < shape.size() && e_.simplify(shape[axis]) == 1;
    const bool wants_one = axis < rank && type.shape[axis] == 1;
    if (shape.size() > rank && has_one && !wants_one) {
      shape.erase(shape.begin() + axis);
    } else if (shape.size() < rank && !has_one && (wants_one || axis == shape.size())) {
      shape.insert(shape.begin() + axis++, 1);
    } else {
      ++axis;
    }
  }
  if (!array || shape.size() != rank || (is_entry && array->dtype() != type.dtype))
    e_.raise("TypeError",
             format("the argument '{}' must have {}, and is {}", name, type.describe(), given));
  return shape == array->shape() ? value : e_.call("numpy.reshape", {value, Value::tuple(shape)});
}

void DaceDialect::bind_types(const Function& function, std::vector<Value>& values, Call& call) {
  const bool is_entry = &function == entry_ && call.caller == nullptr;
  struct Equation {
    std::string argument;
    Sym declared;
    Sym actual;
  };
  std::vector<Equation> equations;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::string& name = (*function.syntax)[0][k].text;
    Value& value = values[k];
    if (!function.types->contains(name) || value.is_none() || value.as<StreamObject>()) continue;
    const Value& type = function.types->at(name);
    if (const auto* declared = type.as<ArrayType>()) {
      value = fitted(name, value, *declared, is_entry);
      if (product(declared->shape) == 1) call.cells.emplace(name, value);
      for (std::size_t axis = 0; axis < declared->shape.size(); ++axis)
        equations.push_back({name, declared->shape[axis], value.as<Array>()->shape()[axis]});
      continue;
    }
    const auto* array = value.as<Array>();
    if (array && e_.simplify(product(array->shape())) != 1)
      e_.raise("TypeError", format("the argument '{}' must be a scalar, and is {}", name, value));
    if (array) value = Number{e_.hold(array->at(Index(array->rank())))};
    if (const auto* number = value.as<Number>())
      value = Number{dace::converted({number->expr}, *type.as<DType>())};
  }

  const auto known = [&](const Symbol& symbol) {
    const auto found = call.symbols.find(symbol.name());
    return found != call.symbols.end() && found->second.symbolic()
               ? std::optional(*found->second.symbolic())
               : std::nullopt;
  };
  const auto unknowns = [&](const Sym& declared) {
    std::vector<Symbol> left;
    for (const Symbol& symbol : declared.symbols())
      if (!known(symbol)) left.push_back(symbol);
    return left;
  };
  // Bare symbols first, so that they are not quotients.
  for (std::size_t round = 0; round <= equations.size(); ++round) {
    for (const auto& [argument, declared, actual] : equations) {
      const std::vector<Symbol> left = unknowns(declared);
      const Sym rest = declared.substitute(known);
      const std::optional<Sym> slope =
          left.size() == 1 && (round > 0 || declared.symbol()) ? rest.slope(left[0]) : std::nullopt;
      if (slope)
        call.symbols.emplace(left[0].name(),
                             Expr(floor_div(actual - rest.substitute(left[0], 0), *slope)));
    }
  }
  for (const Equation& equation : is_entry ? equations : std::vector<Equation>())
    if (const Sym wanted = equation.declared.substitute(known); unknowns(equation.declared).empty())
      e_.require(equal(wanted, equation.actual), "ValueError",
                 format("'{}' has an axis of {} elements where {} = {} are declared",
                        equation.argument, "{}", equation.declared, "{}"),
                 {equation.actual, wanted});
}

std::vector<Value> DaceDialect::parameters(const Function& function, CallArguments given,
                                           const Bind& bind) {
  if (!function.types) return bind(std::move(given));
  Call& call = begin_call(function, given);
  std::vector<Value> values = bind(std::move(given));
  current = &call;
  bind_types(function, values, call);
  return values;
}

void DaceDialect::enter(const Function& function, Scope& scope) {
  if (function.types) current->scope = &scope;
  if (current && !scope.library) scope.boxed = written_by_tasklets((*function.syntax)[1]);
}

void DaceDialect::read_symbols(const Scope& scope) {
  if (current == nullptr) return;
  for (const std::string& name : read_names(*entry_->syntax))
    if (!scope.locals.contains(name)) find(name);
}

Value DaceDialect::converted(const Node& annotation, const Value& value) {
  const std::optional<Value> type = value.as<Number>() && (current || is_from_dialect(annotation))
                                        ? type_of(annotation)
                                        : std::nullopt;
  const bool is_python = annotation.kind == Kind::name && annotation.text == "int";
  return type && type->as<DType>() && !is_python
             ? Number{dace::converted({value.as<Number>()->expr}, *type->as<DType>())}
             : value;
}

Value DaceDialect::assigned(const std::string& name, const Value& value) {
  if (!current || current->scope != &e_.scope() || !current->cells.contains(name) ||
      !value.as<Number>())
    return value;
  e_.store_item(current->cells.at(name), Ellipsis{}, value);
  return current->cells.at(name);
}

Value DaceDialect::stored(const Value& object, const Value& key, const Value& value) {
  const auto* source = value.as<Array>();
  if (!current || e_.scope().library || !object.as<Array>() || !source || source->rank() < 2 ||
      source->shape().back() != 1)
    return value;
  const Value target = e_.subscript(object, key);
  const std::size_t rank = target.as<Array>() ? target.as<Array>()->rank() : 0;
  Shape shape = source->shape();
  while (shape.size() > rank && shape.back() == 1) shape.pop_back();
  return e_.call("numpy.reshape", {value, Value::tuple(shape)});
}

Value DaceDialect::result(const Value& value) {
  if (current == nullptr) return value;
  if (value.as<Number>() || (value.as<Array>() && value.as<Array>()->rank() == 0))
    return e_.call("numpy.full", {Value::integer(1), value});
  const auto type = e_.classes().class_of(value);
  if (type && type->name == "_Flat") return e_.call("numpy.array", {value});
  if (!value.items() || type) return value;
  std::vector<Value> items;
  for (const Value& item : *value.items()) items.push_back(result(item));
  return Value::tuple(std::move(items));
}

}  // namespace triode::python
