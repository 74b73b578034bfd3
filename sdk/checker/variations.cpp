#include "variations.hpp"

#include <numeric>

namespace triode::detail {
namespace {

using Words = std::vector<std::string>;

Words index_names(const Cursor& at) {
  Words names;
  if (const auto* nest = at->as<Nest>())
    for (const Dim& dim : nest->dims) names.push_back(dim.index.name());
  return names;
}

/// A string is most likely the name of something at the site, or a word of its own help.
Words likely_strings(const ParamInfo& parameter, const Site& site, Random& random) {
  Words words{parameter.default_value};
  if (random.percent(30)) {
    words.emplace_back();
    for (const char c : parameter.help) {
      if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
        words.back() += c;
      } else if (!words.back().empty()) {
        words.emplace_back();
      }
    }
    return words;
  }
  for (const Cursor& at : site) {
    for (const Container& read : at->effects().reads) words.push_back(read.name());
    for (const Container& written : at->effects().writes) words.push_back(written.name());
    for (const Symbol& symbol : at->effects().symbols) words.push_back(symbol.name());
    for (const std::string& name : index_names(at)) words.push_back(name);
  }
  return words;
}

/// Small, so that the sizes of the inputs hold several tiles and a remainder.
int small_integer(Random& random) { return random.pick({-1, 0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 8}); }

std::string random_value(const ParamInfo& parameter, const Site& site, Random& random) {
  if (parameter.type == "bool") return random.pick({"true", "false"});
  if (parameter.type == "int") return std::to_string(small_integer(random));
  if (parameter.type == "string") return random.pick(likely_strings(parameter, site, random));

  Words items = index_names(site.front());
  const bool permutation = !items.empty() && random.percent(40);
  if (items.empty() || (!permutation && random.percent(50))) items.resize(random.between(1, 2));
  for (std::size_t k = 0; k < items.size(); ++k) {
    if (parameter.type == "int list") {
      items[k] = std::to_string(permutation ? static_cast<int>(k) : small_integer(random));
    } else if (!permutation) {
      items[k] = random.pick(likely_strings(parameter, site, random));
    }
  }
  random.shuffle(items);
  return format("[{}]", join(items));
}

bool is_valid(const Rule& rule, const Arguments& arguments) {
  try {
    rule->validate(arguments);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Arguments> variations(const Rule& rule, const Site& site, int count, Random& random) {
  constexpr int attempts_for_each = 4;
  std::vector<Arguments> found{{}};
  const auto add = [&](const Arguments& arguments) {
    const bool is_new = std::ranges::count(found, arguments) == 0;
    if (is_new) found.push_back(arguments);
    return is_new;
  };
  if (const auto advised = rule.advise(site)) add(*advised);
  const std::vector<ParamInfo> parameters = rule->parameters();
  for (int attempts = attempts_for_each * count; attempts > 0 && count > 0; --attempts) {
    Arguments arguments;
    for (const ParamInfo& parameter : parameters)
      if (parameters.size() == 1 || random.percent(65))
        if (std::string value = random_value(parameter, site, random);
            value != parameter.default_value)
          arguments[parameter.name] = std::move(value);
    if (is_valid(rule, arguments) && add(arguments)) --count;
  }
  return found;
}

}  // namespace triode::detail
