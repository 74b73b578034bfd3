#include "inputs.hpp"

#include <numeric>

#include <triode/support/files.hpp>

#include "../evaluator/budget.hpp"
#include "../evaluator/dialect.hpp"
#include "../modules/modules.hpp"
#include "../numbers/arithmetic.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
#include "changes.hpp"
#include "host_classes.hpp"
#include "packed.hpp"
#include "value_types.hpp"

namespace triode::python {
namespace {

/// The `def` or `lambda` nodes that start on a line, counting a decorator as the start.
void find_functions(const Node& node, const HostValue& wanted, std::vector<const Node*>& found) {
  // The host has blanked what surrounds a lambda that shares its line, but not what lies within it.
  if (node.kind == Kind::lambda && wanted.text == "<lambda>" && node.span.line == wanted.line)
    return found.push_back(&node);
  if (node.kind == Kind::function &&
      (node[2].size() > 0 ? node[2][0] : node).span.line == wanted.line &&
      wanted.text != "<lambda>")
    found.push_back(&node);
  for (const Node& child : node.children) find_functions(child, wanted, found);
}

/// From the slowest axis to the fastest. Axes of size 1 stay where they are.
std::vector<int> memory_order(const Tensor& tensor) {
  std::vector<int> order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> moving = order;
  std::erase_if(moving,
                [&](int axis) { return tensor.shape[axis] == 1 || tensor.strides[axis] == 0; });
  std::vector<int> sorted = moving;
  if (tensor.size() > 0)
    std::ranges::stable_sort(sorted, {}, [&](int axis) { return -std::abs(tensor.strides[axis]); });
  for (std::size_t k = 0; k < moving.size(); ++k) order[moving[k]] = sorted[k];
  return order;
}

/// An object that another reading of the file has returned; see Classes::address_of().
Value restored(Evaluator& e, const HostValue& value, std::vector<Value> parts) {
  const std::size_t cut = value.text.rfind('\n');
  const std::string name = value.text.substr(cut + 1);
  std::optional<Value> found;
  if (cut != std::string::npos)
    found = e.modules().member(e.modules().load(read_source(value.text.substr(0, cut))), name);
  if (!found || !e.usable(*found, name).as<Class>())
    e.refuse("a '{}' can be an argument only if a file's top level defines that class", name);
  const auto type = std::static_pointer_cast<const Class>(*found->as<std::shared_ptr<Object>>());
  if (type->kind == Class::Kind::named_tuple) {
    Value tuple = Value::tuple(std::move(parts));
    e.classes().name_tuple(tuple, type);
    return tuple;
  }
  const Value fields = e.lists().new_dict();
  for (std::size_t k = 0; k < parts.size(); ++k) e.store_item(fields, value.keys[k], parts[k]);
  return make_object<Instance>(type, fields);
}

}  // namespace

std::string Inputs::parameter_name(const std::string& wanted) {
  std::string name = wanted;
  while (std::ranges::count(e_.program.parameters, name, name_of) > 0) name += "_";
  return name;
}

std::optional<std::int64_t> Inputs::example_for(const std::string& input,
                                                std::int64_t value) const {
  const auto& fixed = e_.request().for_any_sizes_but;
  return !fixed || fixed->contains(input) ? std::optional(value) : std::nullopt;
}

Layout Inputs::layout_of(const Tensor& tensor, const std::string& name,
                         const std::vector<int>& order) {
  Shape shape;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const std::optional<std::int64_t> extent = example_for(name, tensor.shape[axis]);
    shape.push_back(extent == 1 ? Sym(1)
                                : e_.size_parameter(
                                      parameter_name(e_.dialect().size_name(name, axis)), extent));
  }
  for (const Sym& extent : shape)
    if (extent.symbol()) e_.numbers().ranges.add_parameter(*extent.symbol(), true);
  e_.numbers().ranges.add_size(product(shape));
  Layout layout = Layout::dense(shape, order);
  const Layout dense = Layout::dense(Shape(tensor.shape.begin(), tensor.shape.end()), order);
  for (int axis = 0; axis < tensor.rank() && tensor.size() > 0; ++axis) {
    if (tensor.shape[axis] == 1 || dense.strides[axis] == tensor.strides[axis]) continue;
    layout.strides[axis] =
        e_.size_parameter(parameter_name(format("{}.s{}", name, axis)), tensor.strides[axis]);
    layout.order.reset();
  }
  return layout;
}

// Three coordinates or nine directions will be as many in the next call, and are worth unrolling.
// In a call that is small throughout, they are more likely a trial of a size that will grow.
void Inputs::pin_short_axes() {
  constexpr std::int64_t short_axis = 12;
  constexpr std::int64_t trial = 128;
  const auto is_trial = [&](const auto& given) { return given.second.outline().size() < trial; };
  if (e_.serves_any_sizes || std::ranges::all_of(arrays_, is_trial)) return;
  for (const auto& [array, given] : arrays_) {
    if (resized_.contains(array)) continue;
    const Tensor tensor = given.outline();
    for (int axis = 0; axis < tensor.rank() && tensor.rank() > 1 && tensor.size() > 0; ++axis)
      if (tensor.shape[axis] <= short_axis) e_.pin(array.shape()[axis]);
  }
}

Value Inputs::receive_input(const HostValue& value, const std::string& wanted) {
  e_.budget().spend_on_input(value);
  const bool array = value.kind == HostValue::Kind::array;
  const Tensor outline = value.tensor.outline();
  const std::vector<int> order = array ? memory_order(outline) : std::vector<int>();
  const Layout layout = array ? layout_of(outline, wanted, order) : Layout{};
  const std::string name = parameter_name(wanted);
  inputs_[name] = value.handle;
  if (!array && value.python && value.scalar.dtype == DType::i64) {
    const Symbol given = e_.index_parameter(name, example_for(wanted, value.scalar.integer));
    // The rules for symbols assume that a difference of two does not wrap, so a huge int is data.
    if (!Interval::around_zero(0x1p61L).contains(
            e_.numbers().ranges.of(Expr(value.scalar)).certain()))
      return Number{Expr(Prim::bit_or, {Expr(Sym(given)), Expr(Sym(0))}), true};
    e_.numbers().ranges.add_parameter(given, false);
    return Value::integer(given);
  }

  const Container container = Container(Container::Role::argument, name,
                                        array ? value.tensor.dtype : value.scalar.dtype, layout)
                                  .placed(value.tensor.place)
                                  .sharded(value.tensor.sharding);
  e_.program.parameters.emplace_back(container);
  if (!array) return Number{Expr(Memlet{container}), value.python};
  for (const auto& [other, tensor] : arrays_)
    if (may_overlap(tensor, value.tensor)) e_.program.overlaps.emplace_back(other, container);
  arrays_.emplace_back(container, value.tensor);
  if (!value.text.empty()) subclassed_.insert(value.handle);
  if (value.varies) resized_.insert(container);
  if (!value.writeable) read_only_.insert(container);
  return Array(container, value.writeable, order);
}

Value Inputs::receive_function(const HostValue& value) {
  std::vector<const Node*> found;
  find_functions(*e_.modules().load(value.source).syntax, value, found);
  if (found.size() != 1)
    return make_object<Unusable>(e_.diagnostic(
        found.empty()
            ? format("the source of '{}' was not found in {}", value.text, value.source->name)
            : "several lambdas share its line; give each a line of its own"));
  const auto function = std::make_shared<Function>(
      *found.front(), e_.new_scope(Scope{.host_function = value.handle}));
  function->handle = value.handle;
  e_.dialect().prepare(*function);
  for (const HostValue& self : value.items) function->bound.push_back(receive(self, "self"));
  return std::shared_ptr<Object>(function);
}

std::vector<Value> Inputs::receive_items(const HostValue& value, const std::string& name) {
  std::vector<Value> items;
  for (std::size_t k = 0; k < value.items.size(); ++k)
    items.push_back(
        receive(value.items[k],
                format("{}.{}", name, value.keys.empty() ? std::to_string(k) : value.keys[k])));
  return items;
}

Value Inputs::receive(const HostValue& value, const std::string& name) {
  using enum HostValue::Kind;
  if (const auto known = received_.find(value.handle); known != received_.end())
    return known->second;
  if (e_.budget().is_too_large(value))
    return received_[value.handle] = make_object<Unusable>(Diagnostic{{}, too_many_items});
  if (const std::optional<Value> own = e_.dialect().received(value, name)) return *own;
  if (const std::optional<Value> own =
          e_.request().host ? e_.changes().receive(value, name) : std::nullopt)
    return received_[value.handle] = *own;
  std::vector<Value> items =
      value.kind == function ? std::vector<Value>() : receive_items(value, name);

  if (!e_.request().host && value.kind == object) return restored(e_, value, std::move(items));

  Value result;
  switch (value.kind) {
    case missing:
    case none: break;
    case number:
      result = value.varies ? receive_input(value, name) : Number{Expr(value.scalar), value.python};
      break;
    case array: result = receive_input(value, name); break;
    case text: result = value.text; break;
    case dtype: result = value.scalar.dtype; break;
    case list: result = Value::sequence(Sequence::Kind::list, std::move(items)); break;
    case numbers:
    case packed: {
      const std::optional<Value> growing = receive_packed(e_, value, name, value.handle);
      result =
          growing ? *growing : receive(e_.request().host->attribute(value.handle, "<items>"), name);
      break;
    }
    case tuple:
      result = Value::tuple(std::move(items));
      if (!value.keys.empty())
        e_.classes().name_tuple(
            result, e_.host_classes().host_class(
                        e_.request().host->attribute(value.handle, "__class__").handle));
      break;
    case dict: {
      const auto made = std::make_shared<Dict>();
      made->keys = value.keys;
      made->values = Value::sequence(Sequence::Kind::list, std::move(items));
      result = std::shared_ptr<Object>(made);
      break;
    }
    case library: result = e_.modules().builtin(value.text); break;
    case function: result = receive_function(value); break;
    case object:
      result = make_object<HostObject>(value.handle, name, value.text);
      if (value.text == "builtins.slice" || value.text == "builtins.range") {
        for (const char* part : {"start", "stop", "step"})
          items.push_back(
              receive(e_.request().host->attribute(value.handle, part), name + "." + part));
        result = e_.call(value.text, items);
      } else {
        result = receive_value_type(e_, *result.as<HostObject>()).value_or(result);
      }
      break;
    case unusable:
      result = e_.host_classes()
                   .as_elements(value, name)
                   .value_or(make_object<Unusable>(Diagnostic{{}, "it is " + value.text}));
      break;
  }
  if (value.handle >= 0) received_[value.handle] = result;
  return result;
}

std::optional<int> Inputs::handle_of(const Value& value) const {
  for (const auto& [handle, known] : received_)
    if (identical(known, value)) return handle;
  return std::nullopt;
}

std::optional<int> Inputs::holder_of(const Value& list) const {
  if (as_varying(list) && as_varying(list)->holder >= 0) return as_varying(list)->holder;
  for (const auto& [handle, known] : received_)
    if (identical(known.as<Dict>() ? known.as<Dict>()->values : known, list)) return handle;
  return std::nullopt;
}

std::optional<Value> Inputs::subclass_attribute(const Value& array, const std::string& name) {
  const std::optional<int> handle = subclassed_.empty() ? std::nullopt : handle_of(array);
  if (!handle || !subclassed_.contains(*handle)) return std::nullopt;
  const HostValue value = e_.request().host->attribute(*handle, name);
  return value.kind == HostValue::Kind::missing
             ? std::nullopt
             : std::optional(e_.usable(receive(value, name), name));
}

void Inputs::require_no_subclass(const Value& value, const char* use) const {
  if (subclassed_.empty() || is_python_number(value)) return;
  if (value.as<Array>() || value.as<Mixed>() || value.as<Number>())
    e_.refuse(
        "{} cannot be compiled where an array is of a subclass; convert that with numpy.asarray",
        use);
}

void Inputs::check_subclasses(const Program& program) const {
  if (subclassed_.empty()) return;
  const auto is_numpys = [](const Return::Item& item) {
    return item.array || item.kind == ResultKind::numpy_scalar;
  };
  walk(program, [&](const Op& op) {
    if (op.as<Return>() ? std::ranges::any_of(op.as<Return>()->items, is_numpys)
                        : op.as<Call>() && op.effects().ordered)
      fail(op.span(),
           "an array or a NumPy scalar cannot be returned or shown where an array is of a "
           "subclass; convert that with numpy.asarray");
  });
}

int Inputs::input_of(const Parameter& parameter) const {
  const auto found = inputs_.find(name_of(parameter));
  return found == inputs_.end() ? -1 : found->second;
}

}  // namespace triode::python
