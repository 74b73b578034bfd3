#include <chrono>

#include <triode/ir/memory.hpp>
#include <triode/profile.hpp>
#include <triode/sharding.hpp>
#include <triode/support/files.hpp>
#include <triode/tune.hpp>

#include "json.hpp"
#include "launch.hpp"
#include "output_folder.hpp"
#include "progress.hpp"

namespace triode::driver {
namespace {

constexpr int most_repetitions = 1 << 20;
constexpr std::int64_t shown_elements = 6;

bool is_first_rank() { return !sharding::is_launched() || sharding::rank() == 0; }

Scalar element(const Tensor& tensor, std::int64_t position) {
  if (tensor.sharding) {
    std::vector<std::int64_t> begin = tensor.whole;
    std::vector<std::int64_t> end = begin;
    for (int axis = tensor.rank(); axis-- > 0; position /= tensor.whole[axis])
      end[axis] = (begin[axis] = position % tensor.whole[axis]) + 1;
    return element(sharding::gather(tensor, begin, end), 0);
  }
  return Scalar::load(tensor.dtype, element_at(tensor, position));
}

std::string summary(const Tensor& tensor) {
  if (tensor.rank() == 0) return format("{} = {}", numpy_name(tensor.dtype), element(tensor, 0));
  const Tensor whole = tensor.outline();
  std::vector<std::string> elements;
  for (std::int64_t k = 0; k < whole.size(); ++k) {
    if (k == shown_elements / 2 && whole.size() > shown_elements) {
      elements.emplace_back("...");
      k = whole.size() - shown_elements / 2;
    }
    elements.push_back(to_string(element(tensor, k)));
  }
  return format("{}[{}] = [{}]", numpy_name(tensor.dtype), join(whole.shape), join(elements));
}

/// The names of what the program returns or, if that is nothing, of the arguments that it writes.
std::vector<std::string> result_names(const Program& program) {
  std::size_t returned = 0;
  walk(program, [&](const Op& op) {
    const auto* results = op.as<Return>();
    if (results == nullptr) return;
    const auto has_value = [](const Return::Item& item) { return item.array || item.scalar; };
    returned = std::max<std::size_t>(returned, std::ranges::count_if(results->items, has_value));
  });
  std::vector<std::string> names(returned, "__return");
  if (returned == 0)
    for (const Container& written : program.body.effects().writes) names.push_back(written.name());
  return names;
}

/// Asked before the run, so that none is wasted.
std::string only_result(const Program& program) {
  const std::vector<std::string> names = result_names(program);
  if (names.size() != 1)
    fail("an .npy file holds one array, and '{}' has {} results; write to an .npz file",
         program.name, names.size());
  return names.front();
}

void write_only_result(const std::string& path, const std::string& name,
                       const NamedTensors& outputs, bool sharded) {
  // The one value in a tuple is numbered.
  for (const auto& [found, tensor] : outputs)
    if (found == name || found.starts_with("__return_"))
      return sharded ? sharding::save(path, tensor) : write_npy(path, tensor);
  fail("the program returned None, so there is nothing to write to '{}'", path);
}

using Runner = std::function<NamedTensors(const NamedTensors&)>;

/// Each later run has its inputs read afresh, which takes less memory than a copy would.
NamedTensors run_repeatedly(const Runner& kernel, NamedTensors inputs, int count,
                            const std::function<NamedTensors()>& read) {
  for (int number = 1;; ++number) {
    const auto start = std::chrono::steady_clock::now();
    NamedTensors outputs = kernel(inputs);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (count > 0 && is_first_rank()) say("run {}: {} s", number, time.count());
    std::fflush(stdout);
    if (number >= count) return outputs;
    outputs.clear();
    inputs.clear();
    inputs = read();
  }
}

/// With a count, the first of several runs is left out of the profile, since it finds the caches
/// cold.
NamedTensors run_profiled(Profiler& profiler, NamedTensors inputs, int count,
                          const std::function<NamedTensors()>& read, bool traces) {
  if (count == 0) {
    std::optional first(std::move(inputs));
    return profiler.repeat([&] { return first ? *std::exchange(first, std::nullopt) : read(); },
                           traces);
  }
  int runs = 0;
  const auto call = [&](const NamedTensors& fresh) {
    if (++runs == 2) profiler.forget();
    NamedTensors outputs;
    profiler.record([&] { outputs = profiler.kernel()(fresh); }, traces && runs == count);
    return outputs;
  };
  return run_repeatedly(call, std::move(inputs), count, read);
}

void report(const CommandLine& line, const Profile& profile) {
  if (!is_first_rank()) return;
  if (line.has(option::json)) {
    say("{}", driver::to_json(profile).dump(-1, ' ', false, Json::error_handler_t::replace));
  } else {
    std::fputs(profile.text().c_str(), stdout);
  }
  if (const auto trace = line.get(option::trace)) write_file(*trace, profile.chrome_trace());
}

int run_here(const CommandLine& line, const Compiler& compiler, const std::vector<int>& mesh) {
  const std::optional<std::string> path = line.get(option::output);
  const std::string extension = extension_of(path.value_or(""));
  if (!extension.empty() && extension != "npz" && extension != "npy")
    misuse("--output takes an .npz or .npy file or a FOLDER/, not '{}'", *path);
  const int repetitions = parse_count(
      option::repetitions, line.get(option::repetitions).value_or("0"), most_repetitions);
  if (line.has(option::json) && !asks_for_profile(line)) misuse("--json needs --profile");
  const bool sharded = !mesh.empty();
  const bool launches = line.has(option::on) || (sharded && !sharding::is_launched());
  ReadOptions reading =
      sharded || launches ? outlines_from(line, compiler, mesh) : read_options_from(line);
  // Each of srun's tasks would start ranks of its own. Asking for the job's size refuses that.
  if (launches && !line.has(option::on) && Sharding{mesh}.ranks() > 1) sharding::size();
  const bool to_folder = path && path->ends_with('/');
  if (path && !to_folder && !sharding::is_launched()) check_writable(*path, check_array_output);
  const std::optional<std::string> trace = line.get(option::trace);
  if (trace) check_writable(*trace, check_trace_output);
  check_distinct(line, option::output, option::trace);
  std::optional<OutputFolder> folder;
  if (to_folder && is_first_rank()) folder.emplace(*path);

  const Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  const std::string only = extension == "npy" ? only_result(program) : "";
  if (launches) {
    const int status = launch(line, compiler, program);
    if (status == 0 && folder) folder->adopt_results();
    return status;
  }
  const auto read = [&] { return inputs_for(line, compiler, program); };
  if (sharded) reading.inputs = read();
  const CompileOptions options = compile_options_from(line, reading);
  std::optional<Profiler> profiler;
  const Kernel kernel = showing("compiling", [&] {
    if (!asks_for_profile(line)) return compile_for(compiler, program, reading.inputs, options);
    return profiler
        .emplace(compiler, optimized_for(compiler, program, reading.inputs, options),
                 reading.inputs, options.backend, line.has(option::counters))
        .kernel();
  });
  report_verified(line);
  const NamedTensors outputs =
      profiler
          ? run_profiled(*profiler, std::move(reading.inputs), repetitions, read, trace.has_value())
          : run_repeatedly(kernel, std::move(reading.inputs), repetitions, read);

  if (!path) {
    for (const auto& [name, tensor] : outputs)
      if (const std::string text = summary(tensor); is_first_rank()) say("{}: {}", name, text);
  } else if (!only.empty()) {
    write_only_result(*path, only, outputs, sharded);
  } else {
    sharded || to_folder ? sharding::save(*path, outputs) : write_npz(*path, outputs);
    if (folder) folder->record_results(outputs);
  }
  if (profiler) report(line, profiler->profile());
  return 0;
}

/// What goes wrong on all ranks is told once.
int run(const CommandLine& line) try {
  const Compiler compiler(settings_from(line));
  return run_here(line, compiler, mesh_from(line, compiler.settings()));
} catch (const std::exception& error) {
  if (!sharding::is_launched()) throw;
  sharding::fail_together(error.what());
  if (is_first_rank()) throw;
  // mpirun would end the first rank before it had spoken.
  return 0;
}

}  // namespace

Command run_command() {
  return {
      "run",
      "FILE",
      "Compile a program and run it",
      "OUT.npz holds each array argument after the call, and __return (or __return_0, ...).\n"
      "Without --output, a summary of those is printed. Arguments that are not given come from\n"
      "the file's own function inputs().\n\n"
      "  triode run heat.py --input in.npz -D steps=100 --output out.npz\n"
      "  triode run heat.py --input in.npz --ranks 2x2 --on cluster --output results/",
      with_program_options({option::output, option::backend, option::recipe, option::unoptimised,
                            option::threads, option::ranks, option::shard, option::on,
                            option::repetitions, option::verify, option::profile, option::counters,
                            option::trace, option::json}),
      run};
}

}  // namespace triode::driver
