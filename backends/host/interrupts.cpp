// Where generated code looks for an interrupt.
//
// A look is a load and a branch, and a loop that holds one cannot be vectorised. A loop that walks
// along an array ends when the array does, so only these look: a `while`, a function, a counted
// loop that walks along nothing, and the outermost of a nest of long loops. Where the analysis
// finds a safepoint, the look may also pause the program.

#include <triode/analysis/cost.hpp>

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

bool may_be_long(const Dim& dim) {
  constexpr int few = 64;
  return dim.extent().constant().value_or(INT64_MAX) > few;
}

/// Those of the nest from `level` on, and those in its body.
std::vector<Dim> dims_within(const Nest& nest, std::size_t level) {
  std::vector<Dim> dims(nest.dims.begin() + static_cast<int>(level), nest.dims.end());
  walk(nest.body, [&](const Op& op) {
    if (const auto* inner = op.as<Nest>())
      dims.insert(dims.end(), inner->dims.begin(), inner->dims.end());
  });
  return dims;
}

bool walks_an_array(const Symbol& index, const Region& body) {
  const auto moves = [&](const Sym& subscript) { return subscript.slope(index).value_or(0) != 0; };
  return any_element(
      body, [&](const Memlet& element) { return std::ranges::any_of(element.index, moves); });
}

}  // namespace

void Emitter::poll(const Region& body, std::size_t level) {
  may_fail_ = true;
  out_.line("if ({}) return;", safepoints_.start(body, level) ? pause(body) : "interrupted(call)");
}

bool Emitter::poll_if_long(const Nest& nest, std::size_t level) {
  const Dim& dim = nest.dims[level];
  if (!may_be_long(dim)) return false;
  const std::vector<Dim> inner = dims_within(nest, level + 1);
  const auto is_tile = [&](const Dim& one) { return one.range_uses(dim.index); };
  const bool unbounded =
      !walks_an_array(dim.index, nest.body) && std::ranges::none_of(inner, is_tile);
  const bool heavy = std::ranges::any_of(inner, may_be_long) || holds(nest.body, is_a<Call, While>);
  if (!unbounded && (polled_ || !heavy)) return false;
  poll(nest.body, level);
  return true;
}

void Emitter::statement(const Op& op) {
  const auto* loop = op.as<While>();
  if (loop == nullptr) return Statements::statement(op);
  out_.open("while (true)");
  poll(loop->body);
  loop_body(loop->body);
}

}  // namespace triode::host
