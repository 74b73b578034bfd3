#include "offer.hpp"

#include <algorithm>

namespace triode::python {
namespace {

bool is_named_parameter(const Node& parameter) {
  return parameter.kind != Kind::rest && parameter.kind != Kind::keyword_rest;
}

bool is_among_keywords(const Node& parameter, const ReadRequest& request) {
  return std::ranges::any_of(request.keywords,
                             [&](const auto& keyword) { return keyword.first == parameter.text; });
}

/// As the driver names what a program returned.
bool is_earlier_result(const std::string& name) { return name.starts_with("__return"); }

}  // namespace

Offer::Offer(const ReadRequest& request, const Node& function, bool is_typed)
    : spares_(request.spares), parameters_(function[0]), is_typed_(is_typed) {
  std::vector<std::string> lacking;
  for (std::size_t k = request.positional.size(); k < parameters_.size(); ++k) {
    const Node& parameter = parameters_[k];
    if (is_named_parameter(parameter) && !is_among_keywords(parameter, request))
      lacking.push_back(parameter.text);
  }
  std::vector<std::string> left_out;
  for (const auto& [name, problem] : spares_) {
    if (is_earlier_result(name)) continue;
    if (is_taken(name, {})) {
      if (!problem.empty()) fail("{}", problem);
      continue;
    }
    // The symbols of a typed function have short names, which resemble any other.
    if (is_typed && name.size() <= 2) continue;
    if (const std::string hint = suggestion(name, lacking); !hint.empty())
      fail(function.span, "{}() has no parameter '{}'{} If not, give that one too", function.text,
           name, hint);
    left_out.push_back(name);
  }
  if (!left_out.empty() && !lacking.empty() && !is_typed)
    warning_ = format("{}() does not take '{}', and uses its default for '{}'", function.text,
                      join(left_out, "', '"), join(lacking, "', '"));
}

bool Offer::is_taken(const std::string& name, const HostValue& value) const {
  if (!spares_.contains(name)) return true;
  if (is_earlier_result(name)) return false;
  const auto takes = [&](const Node& parameter) {
    return parameter.kind == Kind::keyword_rest ||
           (is_named_parameter(parameter) && parameter.text == name);
  };
  return std::ranges::any_of(parameters_.children, takes) ||
         (is_typed_ && value.kind == HostValue::Kind::number);
}

bool can_be_called(const Node& function, const ReadRequest& request) {
  return std::ranges::all_of(function[0].children, [&](const Node& parameter) {
    return !is_named_parameter(parameter) || parameter[1] || is_among_keywords(parameter, request);
  });
}

}  // namespace triode::python
