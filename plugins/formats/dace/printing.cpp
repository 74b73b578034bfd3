// printf in a tasklet, as a call of the library node "print".

#include <regex>

#include "code.hpp"

namespace triode::dace {
namespace {

std::string literal(std::string_view text) {
  std::string pattern;
  for (const char c : text)
    pattern += c == '{' || c == '}' ? "{b:" + text_of(int{c}) + "}" : std::string{c};
  return pattern;
}

/// Python's, for C's flags, width and precision.
std::string format_spec(const std::string& flags, const std::string& size, char conversion) {
  const auto has = [&](char flag) { return flags.find(flag) != flags.npos; };
  return format("{}{}{}{}{}{}", has('-') ? "<" : "",
                has('+')   ? "+"
                : has(' ') ? " "
                           : "",
                has('#') ? "#" : "", has('0') && !has('-') ? "0" : "", size,
                std::string{conversion == 'i' || conversion == 'u' ? 'd' : conversion});
}

}  // namespace

void Code::print(const Node& call) {
  static const std::regex field(R"(%([-+ #0]{0,5})(\d{0,3}(?:\.\d{1,3})?)[hlzL]{0,2}([^]?))");
  if (call.size() < 2 || call[1].kind != Kind::string)
    builder_.refuse("printf takes a string first");
  Call node{.kind = "print", .inputs = {}, .outputs = {}, .ordered = true};
  std::string& pattern = node.attributes["pattern"];
  std::string rest = call[1].text;
  std::size_t next = 2;
  for (std::smatch found; std::regex_search(rest, found, field); rest = found.suffix()) {
    pattern += literal(found.prefix().str());
    if (found.str(3) == "%") {
      pattern += '%';
      continue;
    }
    const bool is_whole =
        found.str(3).find_first_of("diuxXo") == 0 && found.str(2).find('.') == std::string::npos;
    if (!is_whole && found.str(3).find_first_of("fFeEgG") != 0)
      builder_.refuse("printf in a tasklet cannot show '{}'", found.str());
    if (next == call.size()) builder_.refuse("printf has no value for '{}'", found.str());
    const Expr value = evaluate(call[next++]).expr;
    const DType shown = !is_whole                     ? DType::f64
                        : value.dtype() == DType::u64 ? DType::u64
                                                      : DType::i64;
    const Memlet held{builder_.temporary(shown)};
    builder_.emit(Tasklet{held, value.cast(shown)});
    node.inputs.push_back({{}, held});
    pattern += "{f:" + format_spec(found.str(1), found.str(2), found.str(3).front()) + "}";
  }
  pattern += literal(rest);
  builder_.emit(std::move(node));
}

}  // namespace triode::dace
