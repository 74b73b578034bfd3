#include "entry.hpp"

#include <triode/support/files.hpp>

#include "dace/dace_dialect.hpp"
#include "evaluator/evaluator.hpp"
#include "host/inputs.hpp"
#include "host/offer.hpp"
#include "modules/modules.hpp"

namespace triode::python {
namespace {

std::vector<std::string> functions_in(const Module& module) {
  std::vector<std::string> names;
  for (const Node& statement : module.syntax->children)
    if (statement.kind == Kind::function) names.push_back(statement.text);
  return names;
}

/// The one asked for; else the only function, or one called "kernel", or the only one that takes
/// the given arguments and that no other calls.
std::string entry_name(const Module& module, const ReadRequest& request) {
  const std::vector<std::string> all = functions_in(module);
  std::vector<std::string> fitting;
  std::vector<std::string> callable;
  NameSet used;
  for (const Node& statement : module.syntax->children)
    if (statement.kind == Kind::function) used.merge(read_names(statement));
  for (const Node& statement : module.syntax->children) {
    if (statement.kind != Kind::function) continue;
    const auto takes = [&](const auto& keyword) {
      const bool may_be_symbol =
          DaceDialect::is_typed(statement) && keyword.second.kind == HostValue::Kind::number;
      return may_be_symbol ||
             std::ranges::count(statement[0].children, keyword.first, &Node::text) > 0;
    };
    const auto takes_or_spares = [&](const auto& keyword) {
      return takes(keyword) || request.spares.contains(keyword.first);
    };
    if (used.contains(statement.text)) continue;
    if (std::ranges::all_of(request.keywords, takes)) fitting.push_back(statement.text);
    if (std::ranges::any_of(request.keywords, takes) && can_be_called(statement, request) &&
        std::ranges::all_of(request.keywords, takes_or_spares))
      callable.push_back(statement.text);
  }
  if (fitting.empty()) fitting = callable;
  if (request.entry.empty()) programs_in(*module.syntax);
  if (all.empty()) fail("'{}' defines no function", request.path);
  std::string name = request.entry;
  if (name.empty() && all.size() == 1) name = all.front();
  if (name.empty() && std::ranges::count(all, "kernel") > 0) name = "kernel";
  if (name.empty() && fitting.size() == 1) name = fitting.front();
  if (name.empty())
    fail("'{}' defines several functions ({}); name the entry", request.path, join(all));
  return name;
}

}  // namespace

Value entry_function(Evaluator& e) {
  const ReadRequest& request = e.request();
  if (request.host)
    return e.usable(e.inputs().receive(request.function, ""), request.function.text);
  Module& module = e.modules().load(read_source(request.path));
  const std::string name = entry_name(module, request);
  const std::optional<Value> function = e.modules().start(module, name);
  if (!function)
    fail("'{}' has no function '{}'{}", request.path, name, suggestion(name, functions_in(module)));
  return e.usable(*function, name);
}

}  // namespace triode::python
