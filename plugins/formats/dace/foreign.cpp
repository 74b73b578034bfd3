#include "foreign.hpp"

#include <regex>
#include <set>

#include <triode/ir/nests.hpp>

namespace triode::dace {
namespace {

/// Generated code includes no header, so the names that such tasklets lean on are declared here.
constexpr auto preamble =
    R"(using int8_t = i8; using int16_t = i16; using int32_t = i32; using int64_t = i64;
using uint8_t = u8; using uint16_t = u16; using uint32_t = u32; using uint64_t = u64; using size_t = u64;
struct dace {
  using int8 = i8; using int16 = i16; using int32 = i32; using int64 = i64;
  using uint8 = u8; using uint16 = u16; using uint32 = u32; using uint64 = u64;
  using float32 = f32; using float64 = f64; using complex64 = c64; using complex128 = c128;
};
)";

std::set<std::string> words_of(const std::string& text) {
  static const std::regex word("[A-Za-z_][A-Za-z0-9_]{0,200}");
  return {std::sregex_token_iterator(text.begin(), text.end(), word), {}};
}

}  // namespace

/// Every operand is a dense copy, so that a pointer to it means what it does in a dense array.
void run_cpp(const Surroundings& around, const std::string& text,
             const std::map<std::string, Port>& inputs,
             const std::map<std::string, Port>& outputs) {
  Builder& builder = around.builder;
  const std::set<std::string> words = words_of(text);
  std::map<std::string, Port> read = inputs;
  for (const std::string& word : words)
    if (!inputs.contains(word) && !outputs.contains(word))
      if (const auto found = around.look_up(word);
          found && std::holds_alternative<Typed>(found->what))
        read.emplace(word, *found);

  Call call{Call::foreign, {}, {}};
  std::string code = preamble;
  const auto elements_of = [&](const std::string& name, const Port& port) {
    if (!std::holds_alternative<Elements>(port.what))
      builder.refuse("a C++ tasklet cannot use the stream '{}'", name);
    return std::get<Elements>(port.what).squeezed();
  };
  const auto copy_in = [&](const std::string& name, const Elements& array) {
    Container copy = builder.declare(Container::temporary(name, array.dtype, array.shape));
    builder.nest(Nest::Kind::map, array.shape, {}, [&](const Index& k) {
      builder.emit(Tasklet{{copy, k}, Expr(array.at(k))});
    });
    return copy;
  };
  const auto pass = [&](const std::string& name, const Container& copy) {
    call.attributes[format("in{}", call.inputs.size())] = name;
    call.inputs.push_back(whole(copy));
  };
  for (const auto& [name, port] : read) {
    if (!words.contains(name) || outputs.contains(name)) continue;
    const auto* number = std::get_if<Typed>(&port.what);
    const Container copy = number ? builder.declare(Container::temporary(name, number->dtype()))
                                  : copy_in(name, elements_of(name, port));
    if (number) builder.emit(Tasklet{{copy}, converted(*number, number->dtype())});
    code +=
        format("auto {} = {}in{}.data;\n", name, copy.rank() == 0 ? "*" : "", call.inputs.size());
    pass(name, copy);
  }
  std::vector<std::pair<Container, Port>> results;
  for (const auto& [name, port] : outputs) {
    const Elements array = elements_of(name, port);
    if (port.resolution && (port.dynamic || !array.is_single()))
      builder.refuse("a C++ tasklet cannot resolve conflicts on '{}', which it may write in part",
                     name);
    if (port.dynamic || !array.is_single() || inputs.contains(name)) {
      // What it leaves alone must survive, so it starts from the old elements and returns all.
      std::string count = "1";
      for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
        count += format(" * out{}.shape[{}]", results.size(), axis);
      code += format("for (i64 k = 0; k < {}; ++k) out{}.data[k] = in{}.data[k];\n", count,
                     results.size(), call.inputs.size());
      pass(name, copy_in(name, array));
    }
    if (words.contains(name))
      code +=
          format("auto&& {} = {}out{}.data;\n", name, array.is_single() ? "*" : "", results.size());
    call.attributes[format("out{}", results.size())] = name;
    results.emplace_back(builder.declare(Container::temporary(name, array.dtype, array.shape)),
                         port);
    call.outputs.push_back(whole(results.back().first));
  }
  static const std::regex qualifier(R"(\b(std|dace::math)::)");
  call.attributes["code"] =
      format("{}{\n{}\n}\nreturn true;", code, std::regex_replace(text, qualifier, ""));
  call.attributes["source"] = text;
  builder.emit(std::move(call));
  for (const std::pair<Container, Port>& result : results) {
    const Elements array = std::get<Elements>(result.second.what).squeezed();
    builder.nest(Nest::Kind::map, array.shape, {}, [&](const Index& k) {
      Code(around).store(array.at(k), {Expr(Memlet{result.first, k})}, result.second.resolution);
    });
  }
}

}  // namespace triode::dace
