// The text of recipes: one step to a line.

#include <sstream>

#include <triode/plugin/recipe.hpp>

namespace triode {
namespace {

std::string trim(std::string_view text) {
  const std::size_t begin = text.find_first_not_of(" \t\r");
  if (begin == std::string_view::npos) return "";
  return std::string(text.substr(begin, text.find_last_not_of(" \t\r") + 1 - begin));
}

/// Reads "a=1, b=[2, 3])" and returns what follows it.
std::string_view read_arguments(std::string_view text, Step& step) {
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t k = 0; k < text.size(); ++k) {
    const char c = text[k];
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (depth > 0 || (depth == 0 && c != ',')) continue;
    if (const std::string argument = trim(text.substr(start, k - start)); !argument.empty()) {
      const std::size_t sign = argument.find('=');
      if (sign == std::string::npos) fail(step.origin, "write '{}' as name=value", argument);
      std::string value = trim(argument.substr(sign + 1));
      if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
        value = value.substr(1, value.size() - 2);
      step.arguments[trim(argument.substr(0, sign))] = value;
    }
    if (depth < 0) return text.substr(k + 1);
    start = k + 1;
  }
  fail(step.origin, "the parameters of {} lack a closing ')'", step.transformation);
}

Step read_step(const std::string& line, const Span& origin) {
  const std::size_t name_end = std::min(line.find_first_of("( \t"), line.size());
  Step step{.transformation = line.substr(0, name_end), .origin = origin};
  std::string rest = trim(line.substr(name_end));
  if (rest.starts_with('(')) rest = read_arguments(std::string_view(rest).substr(1), step);

  std::istringstream words(rest);
  std::string word;
  bool sound = !step.transformation.empty();
  if (words >> word) sound = sound && word == "at" && words >> step.place;
  while (sound && words >> word)
    sound = word == "with" ? static_cast<bool>(words >> step.partners.emplace_back())
                           : word == "match" && words >> step.ordinal && !(words >> word);
  if (!sound)
    fail(origin,
         "expected 'Name(parameter=value, ...) [at PLACE [with LABEL] [match N]]', not '{}'", line);
  return step;
}

}  // namespace

std::string to_string(const Step& step) {
  std::string text = step.transformation;
  if (!step.arguments.empty())
    text += format("({})",
                   join(step.arguments, ", ", [](auto& a) { return a.first + "=" + a.second; }));
  return step.place.empty() ? text : format("{} at {}", text, place_of(step));
}

std::string place_of(const Step& step) {
  std::string text = step.place;
  for (const std::string& partner : step.partners) text += " with " + partner;
  return step.ordinal == 1 ? text : format("{} match {}", text, step.ordinal);
}

std::string print(const Recipe& recipe) {
  std::string text = format("triode recipe {}\n", recipe_version);
  for (const Step& step : recipe) text += to_string(step) + "\n";
  return text;
}

Step parse_step(const std::string& text) { return read_step(trim(text), {}); }

Recipe parse_recipe(const std::shared_ptr<const SourceFile>& source) {
  constexpr std::string_view header = "triode recipe ";
  Recipe recipe;
  std::istringstream lines(source->text);
  int number = source->first_line;
  for (std::string raw; std::getline(lines, raw); ++number) {
    // A label may hold a '#', so a comment must follow a space.
    const std::string line = trim(raw.substr(0, raw.find(" #")));
    const Span origin{source, number, 1, static_cast<int>(raw.size())};
    if (line.empty() || line.starts_with('#')) continue;
    if (!line.starts_with(header)) {
      recipe.push_back(read_step(line, origin));
    } else if (const std::string version = trim(line.substr(header.size()));
               version != "1" && version != "2" && version != std::to_string(recipe_version)) {
      fail(origin, "this recipe is in format {}, and this Triode reads formats up to {}", version,
           recipe_version);
    }
  }
  return recipe;
}

}  // namespace triode
