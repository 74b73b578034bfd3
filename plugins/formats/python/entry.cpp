#include "entry.hpp"

#include <triode/support/files.hpp>

#include "dace/dace_dialect.hpp"
#include "evaluator/evaluator.hpp"
#include "host/inputs.hpp"
#include "host/offer.hpp"
#include "modules/modules.hpp"

namespace triode::python {
namespace {

std::vector<std::string> functions_in(const Node& module) {
  std::vector<std::string> names;
  for (const Node& statement : module.children)
    if (statement.kind == Kind::function) names.push_back(statement.text);
  return names;
}

/// Such a function makes the entry's arguments, or calls it.
bool is_harness(const std::string& name) { return name == "inputs" || name == "main"; }

/// Of the functions that no other calls, those that suit the given arguments best.
std::vector<std::string> fitting(const Node& module, const ReadRequest& request) {
  std::vector<std::string> taking_all;
  std::vector<std::string> callable;
  std::vector<std::string> taking_some;
  std::vector<std::string> others;
  NameSet used;
  for (const Node& statement : module.children) {
    if (statement.kind != Kind::function || is_harness(statement.text)) continue;
    NameSet names = read_names(statement);
    names.erase(statement.text);
    used.merge(names);
  }
  for (const Node& statement : module.children) {
    if (statement.kind != Kind::function || used.contains(statement.text)) continue;
    const auto takes = [&](const auto& keyword) {
      const bool may_be_symbol =
          DaceDialect::is_typed(statement) && keyword.second.kind == HostValue::Kind::number;
      return may_be_symbol ||
             std::ranges::count(statement[0].children, keyword.first, &Node::text) > 0;
    };
    const auto takes_or_spares = [&](const auto& keyword) {
      return takes(keyword) || request.spares.contains(keyword.first);
    };
    if (is_harness(statement.text) && request.keywords.empty()) continue;
    if (std::ranges::all_of(request.keywords, takes)) taking_all.push_back(statement.text);
    if (std::ranges::any_of(request.keywords, takes) && can_be_called(statement, request) &&
        std::ranges::all_of(request.keywords, takes_or_spares))
      callable.push_back(statement.text);
    if (!is_harness(statement.text))
      (std::ranges::any_of(request.keywords, takes) ? taking_some : others)
          .push_back(statement.text);
  }
  for (const std::vector<std::string>* names : {&taking_all, &callable, &taking_some})
    if (!names->empty()) return *names;
  return others;
}

/// It stands in a file of its own, for messages, but sees the names of `main`.
Value lambda_in(Evaluator& e, Module& main, const std::string& text) {
  const Node& syntax =
      *e.modules().load(std::make_shared<const SourceFile>(SourceFile{"<lambda>", text})).syntax;
  if (syntax.size() != 1 || syntax[0].kind != Kind::expression || syntax[0][0].kind != Kind::lambda)
    fail("this is not one expression");
  e.modules().start(main, "__name__");
  return make_object<Function>(syntax[0][0], main.scope);
}

}  // namespace

std::string entry_name(const Node& module, const ReadRequest& request) {
  std::vector<std::string> all = functions_in(module);
  if (!request.entry.empty())
    return std::ranges::count(all, request.entry) > 0 ? request.entry : "";
  const std::vector<std::string> programs = programs_in(module);
  if (all.empty()) fail("'{}' defines no function", request.path);
  if (std::ranges::count(all, "kernel") > 0) return "kernel";
  std::vector<std::string> fit = fitting(module, request);
  if (fit.size() != 1 && !programs.empty()) return programs.back();
  if (!fit.empty()) all = std::move(fit);
  const auto last = std::find_if_not(all.rbegin(), all.rend(), is_harness);
  return last != all.rend() ? *last : all.back();
}

Value entry_function(Evaluator& e) {
  const ReadRequest& request = e.request();
  if (request.host)
    return e.usable(e.inputs().receive(request.function, ""), request.function.text);
  Module& module = e.modules().load(read_source(request.path));
  if (request.entry.starts_with("lambda ")) return lambda_in(e, module, request.entry);
  const std::string name =
      request.entry.empty() ? entry_name(*module.syntax, request) : request.entry;
  const std::optional<Value> function = e.modules().start(module, name);
  if (!function)
    fail("'{}' has no function '{}'{}", request.path, name,
         suggestion(name, functions_in(*module.syntax)));
  return e.usable(*function, name);
}

}  // namespace triode::python
