// The dialect's scopes, rewritten as loops before anything asks which variables are live:
//
//   for i, j in dace.map[a:b, c:d]   =>   for i in first_index(a, b): for j in further_index(c, d)
//   @dace.map def f(i: _[a:b])       =>   such loops around `with dace.tasklet`
//   @dace.consume(s, n) def f(x, p)  =>   while len(s): x = s.pop(); p = 0; with dace.tasklet

#include "../evaluator/evaluator.hpp"
#include "dace_dialect.hpp"

namespace triode::python {
namespace {

Node number(const char* digits, const Span& span) { return {Kind::integer, span, digits}; }

Node intrinsic(const char* name, std::vector<Node> arguments, const Span& span) {
  arguments.insert(arguments.begin(),
                   {Kind::attribute, span, name, {{Kind::name, span, DaceDialect::module_name}}});
  return {Kind::call, span, "", std::move(arguments)};
}

std::vector<Node> parts(const Node& node) {
  return node.kind == Kind::tuple ? node.children : std::vector{node};
}

Node block(std::vector<Node> statements) {
  return {Kind::block, statements.front().span, "", std::move(statements)};
}

/// Its text is the language.
Node tasklet(const Node& marker, Node body, const Span& span) {
  const bool is_cpp =
      marker.kind == Kind::call && marker.size() > 1 &&
      (marker[1].text == "CPP" || (marker[1].kind == Kind::keyword && marker[1][0].text == "CPP"));
  return {Kind::with, span, is_cpp ? "CPP" : "Python", {{Kind::group}, std::move(body)}};
}

Node loops(const std::vector<Node>& indices, const std::vector<Node>& ranges, Node body,
           const Span& span) {
  if (indices.size() != ranges.size() || indices.empty())
    fail(span, "this map has {} indices and {} ranges", indices.size(), ranges.size());
  for (std::size_t k = indices.size(); k-- > 0;) {
    const Node& range = ranges[k];
    const bool is_slice = range.kind == Kind::slice;
    if (is_slice && !range[1]) fail(range.span, "a map's range needs an end");
    std::vector<Node> bounds{
        range, {Kind::binary, span, "+", {range, number("1", span)}}, number("1", span)};
    if (is_slice)
      bounds = {range[0] ? range[0] : number("0", span), range[1], range[2] ? range[2] : bounds[2]};
    const Node items =
        intrinsic(k == 0 ? "first_index" : "further_index", std::move(bounds), range.span);
    body = block({{Kind::for_,
                   span,
                   "",
                   {{Kind::name, indices[k].span, indices[k].text},
                    items,
                    std::move(body),
                    {Kind::block}}}});
  }
  return body[0];
}

const Node& callee_of(const Node& node) { return node.kind == Kind::call ? node[0] : node; }

const Node* graph_built_in(const Node& node) {
  if (node.kind == Kind::call && node[0].text == "SDFG") return &node;
  if (node.kind == Kind::if_ && read_names(node[0]).contains("__name__")) return nullptr;
  for (const Node& child : node.children)
    if (const Node* found = graph_built_in(child)) return found;
  return nullptr;
}

}  // namespace

std::vector<std::string> programs_in(const Node& module) {
  if (const Node* call = graph_built_in(module))
    fail(call->span,
         "'dace.SDFG' builds a graph by running the script, and compiling runs nothing; save the "
         "graph from DaCe and give the .sdfg file");
  std::vector<std::string> names;
  const auto marks = [](const Node& decorator) { return callee_of(decorator).text == "program"; };
  for (const Node& statement : module.children) {
    if (statement.kind == Kind::function && std::ranges::any_of(statement[2].children, marks))
      names.push_back(statement.text);
    if (statement.kind == Kind::assign && statement[0].kind == Kind::name &&
        statement[1].kind == Kind::call && marks(statement[1]))
      names.push_back(statement[0].text);
  }
  return names;
}

/// Only a name that is spelt like one of the scopes is looked up.
std::string DaceDialect::meaning_of(const Node& node) {
  static const NameSet scopes{"map", "mapscope", "tasklet", "consume", "consumescope", "reduce"};
  if ((node.kind != Kind::name && node.kind != Kind::attribute) || !scopes.contains(node.text))
    return "";
  const Node& root = node.kind == Kind::name ? node : node[0];
  const std::optional<Value> value = root.kind == Kind::name ? find(root.text) : std::nullopt;
  // DaCe takes the module's own name on trust.
  if (!value && root.text == "dace") return node.text;
  const auto* named = value ? value->as<Builtin>() : nullptr;
  return named ? dialect_name(node.kind == Kind::name ? named->name : named->name + "." + node.text)
               : "";
}

std::optional<Node> DaceDialect::rewritten_definition(const Node& function) {
  const Node& decorator = function[2][0];
  const std::string kind = meaning_of(callee_of(decorator));
  if (kind.empty()) return std::nullopt;
  const Span& span = function.span;
  const std::vector<Node>& parameters = function[0].children;
  if (kind == "reduce" && decorator.kind == Kind::call) {
    Node plain = function;
    plain.children[2].children.clear();
    Node call = decorator;
    call.children.insert(call.children.begin() + 1, {Kind::name, span, function.text});
    return block({plain, {Kind::expression, span, "", {call}}});
  }
  Node body = kind.ends_with("scope")
                  ? rewritten(function[1]).value_or(function[1])
                  : block({tasklet(kind == "tasklet" ? decorator : Node(), function[1], span)});
  if (kind == "tasklet") return body;
  if (kind.starts_with("map")) {
    std::vector<Node> ranges;
    for (const Node& parameter : parameters)
      if (parameter[0].kind == Kind::subscript) ranges.push_back(parameter[0][1]);
    if (ranges.empty() && decorator.size() > 1 && decorator[1].kind == Kind::subscript)
      ranges = parts(decorator[1][1]);
    return loops(parameters, ranges, std::move(body), span);
  }
  if (decorator.kind != Kind::call || decorator.size() < 3 || parameters.size() != 2)
    fail(span,
         "a consume scope is given a stream and a number of workers, and takes an element and a "
         "worker's number");
  const auto assigned = [&](int k, const Node& value) {
    return Node{Kind::assign, span, "", {{Kind::name, span, parameters[k].text}, value}};
  };
  body.children.insert(body.children.begin(), {assigned(0, intrinsic("pop", {decorator[1]}, span)),
                                               assigned(1, number("0", span))});
  Node test = intrinsic("size", {decorator[1]}, span);
  if (decorator.size() > 3) {
    const Node& stop = decorator[3].kind == Kind::keyword ? decorator[3][0] : decorator[3];
    test = {Kind::logical,
            span,
            "and",
            {test, {Kind::unary, span, "not", {stop.kind == Kind::lambda ? stop[1] : stop}}}};
  }
  return Node{Kind::while_, span, "", {test, body, {Kind::block}}};
}

std::optional<Node> DaceDialect::rewritten(const Node& node) {
  if (node.kind == Kind::with && node[0].size() == 1 &&
      meaning_of(callee_of(node[0][0][0])) == "tasklet")
    return tasklet(node[0][0][0], node[1], node.span);
  // A tasklet's code is not the evaluator's to read.
  if (is_tasklet(node)) return std::nullopt;
  if (node.kind == Kind::function && node[2].size() == 1)
    if (std::optional<Node> scope = rewritten_definition(node)) return scope;
  if (node.kind == Kind::for_) {
    // `@` gives it a schedule.
    const Node& items = node[1].kind == Kind::binary && node[1].text == "@" ? node[1][0] : node[1];
    if (items.kind == Kind::subscript && meaning_of(items[0]) == "map")
      return loops(parts(node[0]), parts(items[1]), rewritten(node[2]).value_or(node[2]),
                   node.span);
  }
  if (node.kind == Kind::expression && node[0].kind == Kind::binary &&
      (node[0].text == ">>" || node[0].text == "<<")) {
    const bool rightwards = node[0].text == ">>";
    return Node{Kind::expression,
                node.span,
                "moves",
                {node[0][rightwards ? 0 : 1], node[0][rightwards ? 1 : 0]}};
  }
  std::optional<Node> changed;
  for (std::size_t k = 0; k < node.size(); ++k) {
    if (node.kind != Kind::block && node[k].kind != Kind::block) continue;
    std::optional<Node> child = rewritten(node[k]);
    if (!child) continue;
    if (!changed) changed = node;
    changed->children[k] = std::move(*child);
  }
  return changed;
}

void DaceDialect::rewrite(Function& function) {
  if (function.scope->library || function.syntax->kind != Kind::function) return;
  const auto [entry, added] = rewritten_.try_emplace(function.syntax);
  if (added) {
    Frame frame{function.scope};
    const Setting inside(e_.frame, &frame);
    if (std::optional<Node> body = rewritten((*function.syntax)[1]))
      (entry->second = *function.syntax)->children[1] = std::move(*body);
  }
  if (entry->second) function.syntax = &*entry->second;
}

}  // namespace triode::python
