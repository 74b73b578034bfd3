// One program for all sizes, out of a fast one for the usual sizes and a general one.
//
//   if the usual one's requirements hold { the usual one } else { the general one }
//
// The general one is read as if its sizes were data, so it asks at run time what the usual one has
// had answered by its example.

#include <triode/ir/remap.hpp>
#include <triode/support/log.hpp>
#include <triode/triode.hpp>

namespace triode {
namespace {

using InputNames = std::set<std::string>;

std::optional<Program> read_generally(const Compiler& compiler, const std::string& path,
                                      ReadOptions reading, const InputNames& fixed) try {
  reading.for_any_sizes_but = fixed;
  return compiler.read(path, reading);
} catch (const Error& error) {
  log::at(log::Level::info, "it cannot serve any sizes of all inputs but ({}): {}", join(fixed),
          error.diagnostic().message);
  return std::nullopt;
}

/// With as few inputs held to their examples as a greedy search finds.
std::optional<Program> most_general(const Compiler& compiler, const std::string& path,
                                    const ReadOptions& reading) {
  std::optional<Program> best = read_generally(compiler, path, reading, {});
  if (best) return best;
  InputNames fixed;
  for (const auto& [name, input] : reading.inputs) fixed.insert(name);
  for (const auto& [name, input] : reading.inputs) {
    fixed.erase(name);
    std::optional<Program> wider = read_generally(compiler, path, reading, fixed);
    wider ? void(best = std::move(wider)) : void(fixed.insert(name));
  }
  return best;
}

/// Its functions get other names, so that they can stand beside another program's.
Program with_usual_names(Program program) {
  const auto rename = [](const Op& op) {
    if (!op.as<Invoke>()) return op;
    Invoke invoke = *op.as<Invoke>();
    invoke.function += ".usual";
    return op.with(invoke);
  };
  program.body = program.body.transform(rename);
  for (Program& function : program.functions)
    function.name += ".usual", function.body = function.body.transform(rename);
  return program;
}

/// The parameters of the usual program, in terms of those of the general one.
class Correspondence {
 public:
  Correspondence(const Program& usual, const Program& general) {
    std::vector<std::pair<Container, Container>> arrays;
    for (const Parameter& parameter : usual.parameters) {
      const auto twin = std::ranges::find(general.parameters, name_of(parameter), name_of);
      const auto* symbol = std::get_if<Symbol>(&parameter);
      if (twin == general.parameters.end() || twin->index() != parameter.index()) continue;
      symbol
          ? void(define(*symbol, std::get<Symbol>(*twin)))
          : void(arrays.emplace_back(std::get<Container>(parameter), std::get<Container>(*twin)));
    }
    for (const auto& [own, twin] : arrays)
      for (int axis = 0; axis < own.rank(); ++axis)
        if (const auto size = own.shape()[axis].symbol()) define(*size, twin.shape()[axis]);
    for (const auto& [own, twin] : arrays) stand_in(own, twin);
    for (const Sym& requirement : usual.requirements) condition = condition && remap(requirement);
  }

  Remap remap;
  /// Whether a call suits the usual program.
  Sym condition = 1;
  /// The arguments, under the layouts that the usual program knows.
  std::vector<Container> views;

 private:
  void define(const Symbol& symbol, const Sym& value) {
    if (defined_.insert(symbol)) remap.set(symbol, value);
  }

  void stand_in(const Container& own, const Container& twin) {
    Layout layout = own.layout();
    for (int axis = 0; axis < own.rank(); ++axis) {
      layout.shape[axis] = remap(layout.shape[axis]);
      layout.strides[axis] = remap(layout.strides[axis]);
      condition = condition && equal(layout.shape[axis], twin.shape()[axis]);
      const bool are_dense_alike = layout.order && layout.order == twin.layout().order;
      if (!are_dense_alike && layout.shape[axis] != 1)
        condition = condition && equal(layout.strides[axis], twin.strides()[axis]);
    }
    remap.set(own, layout == twin.layout() ? twin
                                           : views.emplace_back(Container::view(
                                                 own.name(), own.dtype(), layout, twin, 0)));
  }

  FlatSet<Symbol> defined_;
};

}  // namespace

Program Compiler::for_any_sizes(const Program& optimised, const std::string& path,
                                const ReadOptions& reading, const CompileOptions& options) const {
  std::optional<Program> general = most_general(*this, path, reading);
  if (!general) return optimised;
  Correspondence given(optimised, *general);
  if (facts_on_entry(*general).proves(given.condition)) return optimised;

  // The places of a recipe are the usual program's.
  optimize(*general, {.backend = options.backend, .strategy = options.strategy});
  const Program usual = with_usual_names(optimised);
  const Region body = given.remap(usual.body);
  std::vector<Container> locals = body.locals();
  locals.insert(locals.end(), given.views.begin(), given.views.end());
  const Branch choice{Expr::condition(given.condition), Region(body.ops(), locals), general->body};
  general->body = Region({Op(choice, {})});
  general->functions.insert(general->functions.end(), usual.functions.begin(),
                            usual.functions.end());
  verify(*general);
  return *general;
}

}  // namespace triode
