// Trying the extensions that are no steps. Each trial gives a fault, or nothing if all is well.

#include <dlfcn.h>

#include <cmath>

#include <triode/execution.hpp>
#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/element_type.hpp>
#include <triode/plugin/exporter.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/scalar_function.hpp>
#include <triode/plugin_check.hpp>
#include <triode/support/files.hpp>

#include "corpus.hpp"

namespace triode {
namespace {

using Fault = std::optional<std::string>;

/// Most trials take a host compiler's time.
constexpr std::size_t most_programs = 12;
constexpr int most_operands = 3;
constexpr std::size_t most_signatures = 4;

constexpr auto squares = R"(program squares(N: index) strict requires N >= 0 {
  temp x: f64[N]
  map (i in 0:N) { x[i] = f64(i * i) }
  return x
})";

Fault fault_of(const std::optional<Difference>& difference) {
  if (!difference) return std::nullopt;
  return format("{}\non the inputs\n{}", difference->why.render(), describe(difference->inputs));
}

/// A backend owes the interpreter's bits unless the program leaves the order of some sums open, as
/// most library nodes do.
Program as_backends_see(Program program) {
  walk(program, [&](const Op& op) {
    if (op.as<Call>() || (op.as<Nest>() && op.as<Nest>()->order == Nest::Order::open))
      program.strict = false;
  });
  return program;
}

/// Every list of up to three types that the function takes.
std::vector<std::vector<DType>> signatures_of(const ScalarFunction& function) {
  std::vector<std::vector<DType>> lists{{}};
  for (std::size_t k = 0; std::ssize(lists[k]) < most_operands; ++k) {
    for (int type = arithmetic_dtype_count; type-- > 0;) {
      std::vector<DType> longer = lists[k];
      longer.push_back(static_cast<DType>(type));
      lists.push_back(longer);
    }
  }
  std::erase_if(lists, [&](const auto& types) { return types.empty() || !function.type(types); });
  return lists;
}

Program applying(const ScalarFunction& function, const std::vector<DType>& types) {
  GraphBuilder g;
  const Sym n = g.index("N");
  std::vector<GraphBuilder::Array> arrays;
  for (const DType type : types)
    arrays.push_back(g.argument(format("x{}", arrays.size()), type, {n}));
  const auto y = g.argument("y", *function.type(types), {n});
  g.map("i", n, [&](const Sym& i) {
    std::vector<Expr> operands;
    for (const auto& array : arrays) operands.push_back(array(i));
    g.assign(y(i), Expr(function, operands));
  });
  return g.program("applies");
}

/// Against central differences, at one point.
Fault fault_in_slopes(const ScalarFunction& function, std::size_t count) {
  constexpr double step = 1e-6, tolerance = 1e-5;
  std::vector<Expr> operands;
  while (operands.size() < count)
    operands.emplace_back(Memlet{Container::temporary("x", DType::f64)});
  const Expr call(function, operands);
  const auto at = [&](const Expr& formula, std::size_t moved, double by) {
    const auto value = [&](const Memlet& x) {
      const std::size_t k = std::ranges::find(operands, Expr(x)) - operands.begin();
      return Expr::number(0.375 + 0.25 * k + (k == moved ? by : 0), DType::f64);
    };
    return formula.with_loads(value).constant().value().cast(DType::f64).real;
  };
  for (std::size_t k = 0; k < count; ++k) {
    const std::optional<Expr> slope = function.derivative(call, k);
    const double measured = (at(call, k, step) - at(call, k, -step)) / (2 * step);
    if (slope && std::fabs(at(*slope, k, 0) - measured) > tolerance * (1 + std::fabs(measured)))
      return format("its derivative by operand {} is {}, where its values have the slope {}", k,
                    Scalar::of(at(*slope, k, 0)), Scalar::of(measured));
  }
  return std::nullopt;
}

class ExtensionChecker {
 public:
  ExtensionChecker(const Compiler& compiler, const ExtensionCheckOptions& options)
      : compiler_(compiler),
        registry_(compiler.registry()),
        options_(options),
        programs_(options.programs) {
    std::vector<Program> bundled = detail::bundled_programs();
    std::erase_if(bundled, [&](const Program& p) { return !detail::is_expandable(p, registry_); });
    for (std::size_t k = 0; k < most_programs / 2; ++k) {
      programs_.push_back(
          bundled[(options.seed + k * bundled.size() * 2 / most_programs) % bundled.size()]);
      if (static_cast<int>(k) < options.random_programs)
        programs_.push_back(random_program(options.seed + k));
    }
  }

  Trials check(const Manifest::Entry& entry) {
    trials_ = {entry, 0, "--program FILE adds a program that uses it"};
    const std::string& kind = entry.kind;
    if (kind == Backend::kind) backend();
    if (kind == Strategy::kind) strategy();
    if (kind == Lowering::kind) lowering();
    if (kind == Format::kind) round_trips();
    if (kind == ScalarFunctionExtension::kind) scalar_function();
    if (kind == LibraryNode::kind) library_node();
    if (kind == ElementType::kind) element_type();
    if (kind == Exporter::kind) exporter();
    if (kind == Executor::kind) executor();
    // Every compilation asks for these.
    if (kind != Lowering::kind) users_files();
    return trials_;
  }

 private:
  const std::string& name() const { return trials_.entry.name; }

  void attempt(const std::string& subject, const std::function<Fault()>& trial) {
    if (trials_.fault) return;
    if (options_.before) options_.before(name(), subject);
    ++trials_.count;
    try {
      trials_.fault = trial();
    } catch (const std::exception& error) {
      trials_.fault = error.what();
    }
    if (trials_.fault) trials_.fault = format("{}\n{}", subject, *trials_.fault);
  }

  /// `trial` is given what the program does on the interpreter.
  void attempt(const Program& program, const std::function<Fault(const Reference&)>& trial) {
    const Reference reference(compiler_, program, Sampling{options_.seed, 4'000, 1});
    if (reference.calls() > 0 && !reference.flaw())
      attempt(print(program, Annotations::omit), [&] { return trial(reference); });
  }

  bool can_build() try {
    registry_.get<Backend>(name()).fingerprint(compiler_.settings());
    return true;
  } catch (const Error& error) {
    trials_.hint = error.diagnostic().message;
    return false;
  }

  void backend() {
    for (Program program : can_build() ? programs_ : std::vector<Program>()) {
      program = as_backends_see(program);
      // A device has elementary functions of its own, and regroups sums.
      program.strict &= registry_.get<Backend>(name()).capabilities().device.empty();
      attempt(program,
              [&](const Reference& wanted) { return fault_of(wanted.compare(program, name())); });
    }
  }

  void strategy() {
    for (const Program& program : programs_) {
      attempt(program, [&](const Reference& wanted) -> Fault {
        Program result = program, replayed = program;
        const Recipe steps = compiler_.optimize(result, {.strategy = name()});
        compiler_.optimize(replayed, {.recipe = steps, .strategy = ""});
        if (print(replayed, Annotations::omit) != print(result, Annotations::omit))
          return "the steps that it returns do not lead to the program that it leaves";
        return fault_of(wanted.compare(result));
      });
    }
  }

  void lowering() {
    const auto& needs = registry_.get<Lowering>(name());
    for (const Program& program : programs_) {
      if (needs.steps(program).empty()) continue;
      attempt(program, [&](const Reference& wanted) -> Fault {
        Program result = program;
        compiler_.optimize(result, {.recipe = needs.steps(program), .strategy = ""});
        if (!needs.steps(result).empty()) return "it asks for steps again after they were taken";
        return fault_of(wanted.compare(result));
      });
    }
  }

  /// A format may refuse a program, and may give its results another form.
  void round_trips() {
    const auto& own = registry_.get<Format>(name());
    const ReadRequest request{.path = format("{}/program.{}", folder_.path(), name())};
    const auto message_of = [](const std::function<void()>& action) -> Fault {
      try {
        return action(), std::nullopt;
      } catch (const Error& error) {
        return error.what();
      }
    };
    for (const Program& program : programs_) {
      if (holds(program.body, is_a<Return>) ||
          message_of([&] { write_file(request.path, own.write(program, registry_)); }))
        continue;
      attempt(program, [&](const Reference& wanted) -> Fault {
        Program read;
        if (const Fault refusal = message_of([&] { read = own.read(request, registry_).program; }))
          return refusal == message_of([&] { own.Format::read(request, registry_); }) ? Fault()
                                                                                      : refusal;
        read.parameters = in_order_of(program, read.parameters);
        return fault_of(wanted.compare(read));
      });
    }
  }

  static std::vector<Parameter> in_order_of(const Program& model, std::vector<Parameter> given) {
    std::ranges::stable_sort(given, {}, [&](const Parameter& one) {
      return std::ranges::find(model.parameters, name_of(one), name_of);
    });
    return given;
  }

  void scalar_function() {
    const ScalarFunction& function = registry_.get<ScalarFunctionExtension>(name()).function();
    std::size_t compiled = 0;
    for (const std::vector<DType>& types : signatures_of(function)) {
      const Program program = applying(function, types);
      if (compiled++ < most_signatures)
        attempt(program,
                [&](const Reference& wanted) { return fault_of(wanted.compare(program, "cpu")); });
      if (function.derivative && std::ranges::count(types, DType::f64) == std::ssize(types))
        attempt(print(program, Annotations::omit),
                [&] { return fault_in_slopes(function, types.size()); });
    }
  }

  /// Whatever operands its check accepts, the expansion that defines it must serve.
  void library_node() {
    if (registry_.find<Expansion>(name() + ".pure") == nullptr) return;
    for (const Program& program : detail::programs_calling(name(), registry_))
      attempt(print(program, Annotations::omit),
              [&] { return fault_of(Reference(compiler_, program).flaw()); });
  }

  void element_type() {
    const std::string rules = registry_.get<ElementType>(name()).rules();
    const std::string source = format("import {}\n\ndef f(n):\n    return isinstance(n, {})\n",
                                      rules.substr(0, rules.rfind('.')), rules);
    attempt(source, [&]() -> Fault {
      write_file(folder_.path() + "/rules.py", source);
      return compiler_.read(folder_.path() + "/rules.py",
                            {.inputs = {{"n", Tensor::of(Scalar::of(1.0))}}}),
             std::nullopt;
    });
  }

  void exporter() {
    if (!can_build()) return;
    attempt(squares, [&]() -> Fault {
      const std::string stem = format("{}/lib{}", folder_.path(), ++libraries_);
      compiler_.save(parse(squares), stem + ".so", {.backend = name()});
      if (!read_file(stem + ".h").starts_with(Exporter::mark))
        return "its header does not start with Exporter::mark";
      return dlopen((stem + ".so").c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr ? Fault() : dlerror();
    });
  }

  void executor() {
    trials_.hint = "it may reach other machines, so name its plugin to have it start a job";
    if (!options_.starts_jobs) return;
    attempt(squares, [&]() -> Fault {
      using enum Job::Word::Kind;
      const std::string program = folder_.path() + "/squares.tir",
                        result = format("{}/{}.npy", folder_.path(), name());
      write_file(program, squares);
      const Job job{{{"run"}, {program, input}, {"-D"}, {"N=4"}, {"-o"}, {result, output}}};
      if (const int status = Execution(compiler_, name(), job).wait(); status != 0)
        return format("a job that runs this ends with the status {}", status);
      const Tensor found = read_npy(result);
      return found.size() == 4 && static_cast<const double*>(found.data)[3] == 9
                 ? Fault()
                 : "a job that runs this gives another result";
    });
  }

  void users_files() {
    for (const std::string& path : options_.files) {
      // A registry of its own shows what this file needs.
      const Compiler fresh(compiler_.settings());
      Program program = as_backends_see(fresh.read(path, options_.reading));
      fresh.lower(program, "cpu");
      if (!fresh.registry().has_served(trials_.entry)) continue;
      attempt(path, [&]() -> Fault {
        const Reference wanted(fresh, program, Sampling{options_.seed});
        if (wanted.flaw()) return fault_of(wanted.flaw());
        if (wanted.calls() == 0) return "no seeded inputs suit it";
        fresh.optimize(program);
        return fault_of(wanted.compare(program, "cpu"));
      });
    }
  }

  const Compiler& compiler_;
  const Registry& registry_;
  const ExtensionCheckOptions& options_;
  std::vector<Program> programs_;
  TemporaryFolder folder_;
  Trials trials_;
  int libraries_ = 0;
};

}  // namespace

std::vector<Trials> check_extensions(const Compiler& compiler,
                                     const std::vector<Manifest::Entry>& entries,
                                     const ExtensionCheckOptions& options) {
  if (entries.empty()) return {};
  std::vector<Trials> all;
  ExtensionChecker checker(compiler, options);
  for (const Manifest::Entry& entry : entries) all.push_back(checker.check(entry));
  return all;
}

}  // namespace triode
