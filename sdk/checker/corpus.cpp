#include "corpus.hpp"

#include <triode/plugin/library.hpp>

namespace triode::detail {
namespace {

constexpr int highest_rank = 2;
constexpr int most_inputs = 3;
constexpr std::size_t most_callers = 4;

/// The last operand is the output, and every extent is N.
Program caller(const std::string& node, const std::vector<int>& ranks, DType dtype) {
  const Symbol size("N");
  Program program{.name = "caller", .parameters = {size}};
  Call call{node, {}, {}};
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    const Container array(Container::Role::argument, std::string(1, static_cast<char>('a' + k)),
                          dtype, Layout::dense(Shape(ranks[k], size)));
    program.parameters.emplace_back(array);
    Window window{{}, {array}};
    for (int axis = 0; axis < ranks[k]; ++axis)
      window.memlet.index.emplace_back(window.dims.emplace_back(Dim{Symbol("i"), 0, size}).index);
    (k + 1 < ranks.size() ? call.inputs : call.outputs).push_back(window);
  }
  program.body = Region({Op(call, {})});
  return program;
}

/// Counts in base `highest_rank + 1`, then goes on with one more digit.
void advance(std::vector<int>& ranks) {
  for (int& rank : ranks) {
    if (++rank <= highest_rank) return;
    rank = 0;
  }
  ranks.push_back(0);
}

}  // namespace

std::vector<Program> bundled_programs() {
  constexpr std::string_view text =
#include "programs.inc"
      ;
  constexpr std::string_view start = "\nprogram ";
  std::vector<Program> programs;
  for (std::size_t begin = text.find(start); begin != text.npos;) {
    const std::size_t end = text.find(start, begin + 1);
    programs.push_back(parse(std::string(text.substr(begin, end - begin))));
    begin = end;
  }
  return programs;
}

std::optional<Program> with_overlaps(Program program) {
  if (!program.overlaps.empty()) return std::nullopt;
  const FlatSet<Container>& written = program.body.effects().writes;
  for (const Parameter& first : program.parameters) {
    for (const Parameter& second : program.parameters) {
      const auto* a = std::get_if<Container>(&first);
      const auto* b = std::get_if<Container>(&second);
      if (a && b && *a < *b && a->dtype() == b->dtype() && a->rank() == b->rank() &&
          (written.contains(*a) || written.contains(*b)))
        program.overlaps.emplace_back(*a, *b);
    }
  }
  return program.overlaps.empty() ? std::nullopt : std::optional(program);
}

bool is_expandable(const Program& program, const Registry& registry) {
  bool known = true;
  walk(program, [&](const Op& op) {
    if (const auto* call = op.as<Call>()) known = known && registry.find<LibraryNode>(call->kind);
  });
  return known;
}

std::vector<Program> programs_calling(const std::string& node, const Registry& registry) {
  std::vector<Program> programs;
  const auto* meaning = registry.find<LibraryNode>(node);
  for (std::vector ranks{0, 0}; meaning && std::ssize(ranks) <= most_inputs + 1; advance(ranks)) {
    for (const DType dtype : {DType::f64, DType::i64, DType::c128, DType::u64}) {
      Program program = caller(node, ranks, dtype);
      if (programs.size() < most_callers &&
          !meaning->check(*program.body.ops().front().as<Call>()).refused())
        programs.push_back(std::move(program));
    }
  }
  return programs;
}

}  // namespace triode::detail
