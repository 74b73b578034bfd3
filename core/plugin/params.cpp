// Reading and showing the parameters of transformations.

#include <charconv>

#include <triode/plugin/transformation.hpp>

namespace triode::detail {

void read_param(const char* name, const std::string& text, std::int64_t, bool& value) {
  value = text == "true" || text == "True";
  if (!value && text != "false" && text != "False")
    fail("'{}' is true or false, not '{}'", name, text);
}

void read_param(const char* name, const std::string& text, std::int64_t least, int& value) {
  const char* end = text.data() + text.size();
  const auto outcome = std::from_chars(text.data(), end, value);
  if (outcome.ec != std::errc() || outcome.ptr != end)
    fail("'{}' takes a 32-bit integer, not '{}'", name, text);
  if (value < least) fail("'{}' must be at least {}, not {}", name, least, value);
}

void read_param(const char*, const std::string& text, std::int64_t, std::string& value) {
  value = text;
}

void read_param(const char*, const std::string& text, std::int64_t,
                std::vector<std::string>& value) {
  constexpr auto punctuation = "[](), '\"";
  value.clear();
  for (std::size_t begin = 0; (begin = text.find_first_not_of(punctuation, begin)) != text.npos;) {
    const std::size_t end = text.find_first_of(punctuation, begin);
    value.push_back(text.substr(begin, end - begin));
    begin = end;
  }
}

void read_param(const char* name, const std::string& text, std::int64_t least,
                std::vector<int>& value) {
  std::vector<std::string> items;
  read_param(name, text, least, items);
  value.clear();
  for (const std::string& item : items) read_param(name, item, least, value.emplace_back());
}

using Shown = std::pair<std::string, std::string>;

Shown show_param(bool value) { return {"bool", value ? "true" : "false"}; }
Shown show_param(int value) { return {"int", std::to_string(value)}; }
Shown show_param(const std::string& value) { return {"string", value}; }
Shown show_param(const std::vector<int>& value) {
  return {"int list", format("[{}]", join(value))};
}
Shown show_param(const std::vector<std::string>& value) {
  return {"string list", format("[{}]", join(value))};
}

void refuse_unknown(const char* owner, const Arguments& given,
                    const std::vector<ParamInfo>& known) {
  std::vector<std::string> names;
  for (const ParamInfo& info : known) names.push_back(info.name);
  for (const auto& [name, value] : given) {
    if (std::ranges::count(names, name) > 0) continue;
    const std::string hint = suggestion(name, names);
    fail("{} has no parameter '{}'{}", owner, name,
         !hint.empty() || names.empty() ? hint : "; it has " + join(names));
  }
}

}  // namespace triode::detail
