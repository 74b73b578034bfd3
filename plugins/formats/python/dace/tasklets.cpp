// `with dace.tasklet`: its memlets are evaluated as Python, and its code as DaCe would run it.

#include "../../dace/foreign.hpp"
#include "../evaluator/evaluator.hpp"
#include "dace_dialect.hpp"

namespace triode::python {
namespace {

const Node& root_of(const Node& node) {
  return node.kind == Kind::subscript || node.kind == Kind::call ? root_of(node[0]) : node;
}

}  // namespace

NameSet DaceDialect::written_by_tasklets(const Node& body) {
  NameSet names;
  if (is_memlet(body) && body[0].text == ">>") names.insert(root_of(body[0][1]).text);
  if (body.kind == Kind::expression && body.size() == 2) names.insert(root_of(body[1]).text);
  for (const Node& child : body.children)
    if (child.kind != Kind::function) names.merge(written_by_tasklets(child));
  return names;
}

dace::Port DaceDialect::port_for(const Value& value) {
  if (const auto* number = value.as<Number>())
    return {dace::Typed{
        number->expr, number->python && number->dtype() == DType::i64 && number->expr.symbolic()}};
  if (const auto* queue = value.as<StreamObject>()) return {queue->stream};
  if (!value.as<Array>())
    e_.refuse("a tasklet works on numbers, arrays and streams, not on {}", value);
  const Array array = e_.store(*value.as<Array>());
  return {dace::Elements{array.dtype(), array.shape(),
                         [array](const Index& index) { return array.element(index); }}};
}

/// `A`, with any of `[subset]` and `(volume, resolution)` after it.
dace::Port DaceDialect::memlet(const Node& node, bool is_output) {
  const Setting where(e_.span, node.span);
  const Node& root = root_of(node);
  const auto variable =
      root.kind == Kind::name ? e_.scope().variables.find(root.text) : e_.scope().variables.end();
  Value value = variable != e_.scope().variables.end() && variable->second.as<Array>()
                    ? variable->second
                    : e_.evaluate(root);
  bool dynamic = false;
  std::shared_ptr<const Node> resolution;
  const std::function<void(const Node&)> follow = [&](const Node& step) {
    if (&step == &root) return;
    follow(step[0]);
    if (step.kind == Kind::call) {
      dynamic = step.size() > 1 && step[1].kind == Kind::unary;
      if (step.size() > 2) resolution = std::make_shared<const Node>(step[2]);
    } else if (value.as<Array>() && value.as<Array>()->rank() > 0) {
      // With an ellipsis, one element is still a view.
      const Value key = e_.evaluate(step[1]);
      std::vector<Value> parts = key.items() ? *key.items() : std::vector{key};
      if (std::ranges::none_of(parts,
                               [](const Value& part) { return part.as<Ellipsis>() != nullptr; }))
        parts.emplace_back(Ellipsis{});
      if (is_output &&
          std::ranges::any_of(parts, [](const Value& part) { return part.as<Array>() != nullptr; }))
        e_.refuse("a tasklet cannot write through an array of indices");
      value = e_.subscript(value, Value::tuple(std::move(parts)));
    }
  };
  follow(node);
  if (is_output && value.as<Number>())
    e_.refuse("a tasklet cannot write to '{}', which is not a variable of this program", root.text);
  if (is_output && value.as<Array>() && !value.as<Array>()->writeable())
    e_.raise("ValueError", "assignment destination is read-only");
  return {port_for(value).what, dynamic, resolution};
}

void DaceDialect::run_tasklet(const Node& with) {
  std::map<std::string, dace::Port> inputs;
  std::map<std::string, dace::Port> outputs;
  Node code{Kind::block};
  for (const Node& statement : with[1].children) {
    if (!is_memlet(statement)) {
      code.children.push_back(statement);
      continue;
    }
    const bool is_output = statement[0].text == ">>";
    if (!(is_output ? outputs : inputs)
             .emplace(statement[0][0].text, memlet(statement[0][1], is_output))
             .second)
      fail(statement.span, "the connector '{}' has two memlets", statement[0][0].text);
  }
  e_.settle();
  const dace::Surroundings around{
      e_, [this](const std::string& name) -> std::optional<dace::Port> {
        const std::optional<Value> value = find(name);
        const bool is_data =
            value && (value->as<Number>() || value->as<Array>() || value->as<StreamObject>());
        return is_data ? std::optional(port_for(*value)) : std::nullopt;
      }};
  const bool is_text =
      code.size() == 1 && code[0].kind == Kind::expression && code[0][0].kind == Kind::string;
  if (with.text == "CPP" && !is_text) e_.refuse("a C++ tasklet holds its memlets and one string");
  is_text ? dace::run_cpp(around, code[0][0].text, inputs, outputs)
          : dace::Code(around).run(code, inputs, outputs);
}

void DaceDialect::move(const Node& from, const Node& to) {
  if (current == nullptr)
    e_.refuse("outside a DaCe program this shift has no effect; assign its result");
  const dace::Port source = memlet(from, false);
  const dace::Port target = memlet(to, true);
  e_.settle();
  dace::move({e_, [](const std::string&) { return std::nullopt; }}, source, target);
}

bool DaceDialect::execute(const Node& statement) {
  const bool is_move = statement.kind == Kind::expression && statement.size() == 2;
  if (is_move) move(statement[0], statement[1]);
  if (is_tasklet(statement)) run_tasklet(statement);
  return is_move || is_tasklet(statement);
}

}  // namespace triode::python
