// The library node "c_call": a call of a C function, or of a Fortran routine of LAPACK.
//
// The attribute "lapack" names the routine. Without it, the first input is the function's address.
// The next inputs are the arguments, and "arguments" has a letter for each:
//
//   v   A scalar, by value.
//   r   A pointer to elements that are only read. They lie side by side, in row-major order.
//   w   The same for elements that may be written, and so are among the outputs too.
//
// With a last letter "=", the last output is the function's result. Any further operands are
// memory that the function may reach in other ways.

#include <triode/ir/nests.hpp>
#include <triode/plugin/routine.hpp>

#include "routines/call.hpp"

namespace {
using namespace triode;

std::string letters_of(const Call& call) {
  const std::string& all = call.attributes.at("arguments");
  return all.substr(0, all.find('='));
}

bool has_result(const Call& call) { return call.attributes.at("arguments").ends_with('='); }
std::size_t first_argument(const Call& call) { return call.attributes.contains("lapack") ? 0 : 1; }

bool is_c_scalar(const Window& window) {
  const DType type = window.memlet.container.dtype();
  return window.dims.empty() && !is_complex(type) && type != DType::f16;
}

struct CCall final : LibraryNode {
  static constexpr auto name = "c_call";
  static constexpr auto help = "Calls a C function, or a routine of LAPACK";

  bool takes_f16() const override { return true; }

  Verdict check(const Call& call) const override {
    if (!call.attributes.contains("arguments")) return refuse({}, "it has no 'arguments'");
    const std::string letters = letters_of(call);
    const std::size_t first = first_argument(call);
    if (letters.size() > triode_most_c_arguments || call.inputs.size() < first + letters.size() ||
        letters.find_first_not_of("vrw") != std::string::npos)
      return refuse({}, "it has an input and a letter for each of at most {} arguments",
                    triode_most_c_arguments);
    if (first > 0 && (!call.ordered || !call.inputs[0].dims.empty() ||
                      call.inputs[0].memlet.container.dtype() != DType::i64))
      return refuse({}, "it is ordered, and its first input is an address");
    for (std::size_t k = 0; k < letters.size(); ++k)
      if (letters[k] == 'v' && !is_c_scalar(call.inputs[first + k]))
        return refuse({}, "only a scalar of C's can be passed by value");
    if (std::ssize(call.outputs) < std::ranges::count(letters, 'w') + (has_result(call) ? 1 : 0) ||
        (has_result(call) && !is_c_scalar(call.outputs.back())))
      return refuse({}, "it has an output for each 'w', and for any result");
    return legal;
  }
};

bool lies_side_by_side(const Window& window) {
  const auto strides = window.strides();
  const std::vector<Sym> dense = Layout::dense(window.shape()).strides;
  for (std::size_t axis = 0; strides && axis < dense.size(); ++axis)
    if (window.shape()[axis] != 1 && (*strides)[axis] != dense[axis]) return false;
  return strides.has_value();
}

Op copying(const Window& from, const Window& to, const Span& span) {
  Index position;
  for (const Dim& dim : from.dims) position.push_back(dim.index - dim.begin);
  return over(from.dims, Tasklet{to.at(position), Expr(from.memlet)}, span);
}

/// A transformation may have given a temporary another layout. LAPACK then gets a copy of it.
Region on_adjacent_elements(Call call, const Span& span) {
  std::vector<Op> before, after;
  std::vector<Container> copies;
  const std::string letters = call.attributes.at("text");
  auto output = call.outputs.begin();
  for (std::size_t k = 0; letters[k] != ' ' && letters[k] != '='; ++k) {
    Window& input = call.inputs[k];
    const auto written = letters[k] == 'w' ? output++ : call.outputs.end();
    if (lies_side_by_side(input)) continue;
    const Window copy = whole(copies.emplace_back(
        Container::temporary("packed", input.memlet.container.dtype(), input.shape())));
    before.push_back(copying(std::exchange(input, copy), copy, span));
    if (written != call.outputs.end())
      after.push_back(copying(copy, std::exchange(*written, copy), span));
  }
  before.emplace_back(std::move(call), span, "lapack");
  before.insert(before.end(), after.begin(), after.end());
  return Region(std::move(before), std::move(copies));
}

struct ThroughLibffi final : RoutineExpansion {
  static constexpr auto name = "c_call.libffi";
  static constexpr auto help = "A call that is put together at run time";

  Region expand(const Call& call, const Span& span) const override {
    const std::string& letters = call.attributes.at("arguments");
    if (first_argument(call) > 0) return routine_call(call, "c_call", letters, span);
    const Region plain =
        routine_call(call, "c_call", letters + " " + call.attributes.at("lapack"), span);
    return on_adjacent_elements(*plain.ops().front().as<Call>(), span);
  }
};

struct Direct final : Expansion {
  static constexpr auto name = "c_call.direct";
  static constexpr auto help = "A call in the generated C++";

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const bool suits = backend.cpp && first_argument(call) > 0 && has_strided_operands(call);
    return suits ? std::optional(20) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    const auto c_type = [](const Window& window) {
      const DType type = window.memlet.container.dtype();
      return to_string(type == DType::b8 ? DType::u8 : type);
    };
    std::vector<std::string> types, values;
    for (const char letter : letters_of(call)) {
      const std::size_t k = 1 + types.size();
      types.push_back(letter == 'v' ? c_type(call.inputs[k]) : "void*");
      values.push_back(format("{}in{}.data", letter == 'v' ? "*" : "", k));
    }
    const std::string code =
        format("{}reinterpret_cast<{} (*)({})>(*in0.data)({});\nreturn true;",
               has_result(call) ? format("*out{}.data = ", call.outputs.size() - 1) : "",
               has_result(call) ? c_type(call.outputs.back()) : "void", join(types), join(values));
    return Region(
        {Op(Call{Call::foreign, call.inputs, call.outputs, {{"code", code}}, true}, span)});
  }
};

TRIODE_PLUGIN_ROUTINE("c_call", triode_c_call, "Calls a C function, or a routine of LAPACK")
TRIODE_PLUGIN(CCall)
TRIODE_PLUGIN(ThroughLibffi)
TRIODE_PLUGIN(Direct)

}  // namespace
