// Reading and saving programs. A file's extension names its format.

#include <triode/ir/labels.hpp>
#include <triode/outputs.hpp>
#include <triode/plugin/blame.hpp>
#include <triode/plugin/differentiator.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/scalar_function.hpp>
#include <triode/support/files.hpp>
#include <triode/support/interruption.hpp>
#include <triode/triode.hpp>

#include "../call/sources.hpp"
#include "../sharding/distributed.hpp"
#include "library_files.hpp"
#include "stopwatch.hpp"

namespace triode {
namespace {

using Keywords = decltype(ReadRequest::keywords);

/// `known` holds the extensions that need no plugin.
const Format& format_of(const std::string& path, std::vector<std::string> known,
                        const Registry& registry) {
  const std::string extension = extension_of(path);
  for (std::string& name : registry.names<Format>()) {
    if (name == extension) return registry.get<Format>(name);
    known.push_back(std::move(name));
  }
  fail("no plugin provides a format for '{}'; the known extensions are .{}", path,
       join(known, ", ."));
}

bool has_parameter(const Program& program, const std::string& name) {
  return std::ranges::count(program.parameters, name, name_of) > 0;
}

/// Puts into a compound argument the inputs that its parts name, and takes those from `loose`.
void fill_in(HostValue& value, const std::string& path, Keywords& loose) {
  const auto input = std::ranges::find(loose, path, &Keywords::value_type::first);
  if (input != loose.end()) {
    value = input->second;
    loose.erase(input);
  }
  for (std::size_t k = 0; k < value.items.size(); ++k)
    fill_in(value.items[k], format("{}.{}", path, value.keys.empty() ? text_of(k) : value.keys[k]),
            loose);
}

Program read_text_form(const std::string& path, const ReadOptions& options,
                       const Registry& registry) {
  Program program = detail::showing_source(
      {}, [&] { return tag_labels(parse(read_source(path), functions_of(registry))); });
  if (!options.entry.empty() && options.entry != program.name)
    fail("'{}' has no entry '{}'; its program is '{}'", path, options.entry, program.name);
  program.strict |= options.strict == true;
  return program;
}

std::string contents_for(const Program& program, const std::string& path,
                         const Compiler& compiler) {
  const Registry& registry = compiler.registry();
  const std::string extension = extension_of(path);
  if (extension == "tir") return print(program);
  if (extension == "cpp") return compiler.source(program, "cpu");
  if (extension == "cu") return compiler.source(program, "cuda");
  const Format& writer = format_of(path, {"tir", "cpp", "cu", "so"}, registry);
  return on_behalf_of(Format::kind, extension, [&] { return writer.write(program, registry); });
}

}  // namespace

HostValue host_value(const Tensor& input, int handle) {
  if (input.rank() > 0) return {.kind = HostValue::Kind::array, .handle = handle, .tensor = input};
  const DType type = input.dtype;
  return {.kind = HostValue::Kind::number,
          .handle = handle,
          .scalar = Scalar::load(type, input.data),
          .python = type == DType::f64 || type == DType::i64 || type == DType::b8,
          .varies = true};
}

ReadRequest ReadOptions::request(const std::string& path) const {
  ReadRequest made{.path = path, .entry = entry, .strict = strict != false};
  made.spares = spares;
  made.for_any_sizes_but = for_any_sizes_but;
  made.differentiated = !grad.empty();
  for (const auto& [name, input] : inputs)
    made.keywords.emplace_back(name, host_value(input, std::ssize(made.keywords)));
  for (auto [name, value] : compounds) {
    fill_in(value, name, made.keywords);
    made.keywords.emplace_back(name, std::move(value));
  }
  return made;
}

void ReadOptions::drop_unused(const Program& program) {
  std::erase_if(inputs, [&](const auto& input) {
    return spares.contains(input.first) && !has_parameter(program, input.first);
  });
}

Program Compiler::read(const std::string& path, const ReadOptions& options) const {
  const ForkGuard guard;
  detail::Stopwatch watch(path);
  const std::string extension = extension_of(path);
  const auto by_plugin = [&] {
    return format_of(path, {"tir"}, registry()).read(options.request(path), registry());
  };
  Program program = extension == "tir" ? read_text_form(path, options, registry())
                                       : on_behalf_of(Format::kind, extension, by_plugin).program;
  watch.lap("read");
  for (const auto& [name, problem] : options.spares)
    if (!problem.empty() && has_parameter(program, name)) fail("{}", problem);
  if (!options.grad.empty()) program = gradient(program, options.grad);
  return sharding::detail::with_shardings(program, options.inputs);
}

Program Compiler::gradient(const Program& program, const std::vector<std::string>& names) const {
  const ForkGuard guard;
  constexpr auto mode = "reverse";
  const auto& differentiator = registry().get<Differentiator>(mode);
  return detail::showing_source(program, [&] {
    return on_behalf_of(Differentiator::kind, mode,
                        [&] { return differentiator.gradient(program, names); });
  });
}

void Compiler::save(const Program& program, const std::string& path,
                    const ExportOptions& options) const {
  const ForkGuard guard;
  if (!options.march.empty() && extension_of(path) != "so")
    fail("a processor can be chosen only for a .so file, and '{}' is none", path);
  check_program_output(path);
  detail::showing_source(program, [&] {
    if (extension_of(path) == "so") return detail::save_library(program, path, options, *this);
    write_file(path, contents_for(program, path, *this));
  });
}

}  // namespace triode
