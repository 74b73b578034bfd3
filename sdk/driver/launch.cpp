#include "launch.hpp"

#include <atomic>
#include <csignal>

#include <triode/execution.hpp>
#include <triode/support/files.hpp>

#include "example.hpp"
#include "inputs.hpp"

namespace triode::driver {
namespace {

using Kind = Job::Word::Kind;

std::atomic<int> signalled = 0;

/// `example` is a file of inputs that those on the command line go before, or "".
Job job_for(const CommandLine& line, const Settings& settings, const std::string& program,
            const std::string& example) {
  const bool remote = line.has(option::on);
  Job job{{{"run"}, {program, Kind::input}}};
  const auto pass = [&](const Option& option, const Job::Word& value) {
    job.arguments.insert(job.arguments.end(), {{option.name}, value});
  };
  if (!example.empty()) pass(option::input, {example, Kind::input});
  for (const std::string& source : line.all(option::input)) {
    const auto [name, path] = parse_source(source);
    pass(option::input, {path, Kind::input, name.empty() ? "" : name + "="});
  }
  for (const Option& option : {option::define, option::backend, option::threads,
                               option::repetitions, option::entry, option::fp, option::grad})
    for (const std::string& value : line.all(option)) pass(option, {value});
  for (const Option& flag :
       {option::unoptimised, option::verify, option::profile, option::counters, option::json})
    if (line.has(flag)) job.arguments.push_back({flag.name});
  if (const auto path = line.get(option::trace)) pass(option::trace, {*path, Kind::output});
  if (const auto path = line.get(option::recipe)) pass(option::recipe, {*path, Kind::input});
  if (const auto path = line.get(option::output)) pass(option::output, {*path, Kind::output});
  if (line.has(option::ranks)) {
    const std::vector<int> mesh = mesh_from(line, settings);
    job.ranks = Sharding{mesh}.ranks();
    pass(option::ranks, {join(mesh, "x")});
  }
  if (remote && !line.has(option::repetitions) && !asks_for_profile(line))
    pass(option::repetitions, {text_of(settings.execution.repetitions)});
  if (remote && line.get(option::on) != "auto") job.host = *line.get(option::on);
  // A remote job is given the plugins themselves.
  for (const std::string& folder :
       remote ? std::vector<std::string>() : line.all(option::plugin_path))
    pass(option::plugin_path, {folder});
  job.output = [](int number, std::string_view text) {
    std::FILE* stream = number == 1 ? stdout : stderr;
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
  };
  return job;
}

NamedTensors inputs_from_example(const CommandLine& line, const Compiler& compiler) {
  ReadOptions reading = outlines_from(line, compiler, {});
  const NamedTensors given = reading.inputs;
  read_program(line, compiler, reading);
  std::erase_if(reading.inputs,
                [&](const auto& input) { return find(given, input.first) != nullptr; });
  return reading.inputs;
}

}  // namespace

int launch(const CommandLine& line, const Compiler& compiler, const Program& program) {
  // Ranks on this machine's network see its files, and their messages can then quote the source.
  const TemporaryFolder folder;
  const std::string graph = folder.path() + "/program.tir";
  const bool remote = line.has(option::on);
  if (remote) compiler.save(program, graph);
  // A graph has no inputs(), so what that returns travels as a file.
  const bool has_own_inputs = remote && has_example(compiler, line.operand);
  const std::string example = has_own_inputs ? folder.path() + "/example.npz" : "";
  if (has_own_inputs)
    write_npz(example, laid_out_for(program, inputs_from_example(line, compiler)));
  Job job = job_for(line, compiler.settings(), remote ? graph : line.operand, example);
  for (const std::string& spec : remote ? std::vector<std::string>() : line.all(option::shard))
    job.arguments.insert(job.arguments.end(), {{option::shard.name}, {spec}});

  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    std::signal(number, [](int which) { signalled = which; });
  Execution execution(compiler, remote ? "ssh" : "mpi", std::move(job));
  while (!execution.ends_within(std::chrono::milliseconds(50)))
    if (signalled != 0) execution.cancel();
  const int status = execution.wait();
  if (signalled != 0 && status != 0) {
    std::fputs("the job was cancelled\n", stderr);
    return 128 + signalled;
  }
  if (status > 2)
    fail("the job ended with status {}{}", status,
         status > 128 ? format(" (signal {})", status - 128) : "");
  return status;
}

}  // namespace triode::driver
