#include "subject.hpp"

#include <triode/ir/prim.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include "arguments.hpp"
#include "given.hpp"
#include "recent.hpp"

namespace triode::server {
namespace {

constexpr auto example = "inputs";

/// Stands in for an extent or a number that only running inputs() would tell.
constexpr std::int64_t unknown = 64;

std::vector<std::string> functions_in(const std::string& text) {
  const std::string lines = "\n" + text;
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = lines.find("\ndef ", at)) != std::string::npos;) {
    at += 5;
    names.push_back(lines.substr(at, lines.find_first_of("( ", at) - at));
  }
  return names;
}

/// What a program returns, as far as its graph tells.
std::vector<Tensor> outlines_of_results(const Program& program) {
  const auto* results = program.body.empty() ? nullptr : program.body.ops().back().as<Return>();
  if (results == nullptr) fail("{}() must end by returning the arguments", example);
  std::vector<Tensor> outlines;
  for (const Return::Item& item : results->items) {
    if (item.array) {
      std::vector<std::int64_t> shape;
      for (const Sym& extent : item.array->shape())
        shape.push_back(extent.constant().value_or(unknown));
      outlines.push_back(blank(item.array->dtype(), shape));
    } else if (item.scalar) {
      const DType type = item.scalar->dtype();
      const Scalar value = item.scalar->constant().value_or(Scalar::of(unknown).cast(type));
      outlines.push_back(Tensor::of(value));
    }
  }
  return outlines;
}

/// So that the names of the parameters need not be known, it is read with arguments by position.
std::vector<std::string> names_for(const std::vector<Tensor>& values, ReadRequest request,
                                   const Registry& registry) {
  for (const Tensor& value : values)
    request.positional.push_back(host_value(value, static_cast<int>(request.positional.size())));
  const Specialisation read = registry.get<Format>("py").read(request, registry);
  std::vector<std::string> names(values.size());
  for (std::size_t k = 0; k < read.inputs.size(); ++k)
    if (read.inputs[k] >= 0) names.at(read.inputs[k]) = name_of(read.program.parameters[k]);
  return names;
}

}  // namespace

Subject::Subject(const Task& task, const Json& source)
    : task_(task),
      data_(text_at(source, "data", "")),
      described_(parse_arguments(text_at(source, "arguments", ""))) {
  const Json& files = member(source, "files");
  for (const auto& file : files.items()) write_user_file(file.key(), text_at(files, file.key()));
  const Digest key = Digest()
                         .add(dump(source))
                         .add(dump(task.preferences))
                         .add(task.compiler.registry().fingerprint());
  read_ = recent<Reading>(key, [&] { return read(source), read_; });
}

NamedTensors Subject::stored(const Portion& portion) const {
  NamedTensors arguments = data_.empty() ? NamedTensors() : read_npz(data_file(data_), portion);
  std::erase_if(arguments, [&](const auto& one) { return find(described_, one.first) != nullptr; });
  return arguments;
}

void Subject::read(const Json& source) {
  const Compiler& compiler = task_.compiler;
  const std::string name = text_at(source, "name");
  const Json& files = member(source, "files");
  std::vector<std::string> functions = functions_in(text_at(files, name));
  const bool has_example = std::erase(functions, example) > 0;
  std::erase(functions, "main");

  std::string entry = text_at(source, "entry", "");
  if (entry.empty() && name.ends_with(".py")) {
    const auto programs = compiler.registry().get<Format>("py").entries(name);
    if (!programs.empty()) functions = programs;
    if (!functions.empty())
      entry = std::ranges::count(functions, "kernel") > 0 ? "kernel" : functions.back();
  }
  read_.outlines = stored([](const std::string&, const Tensor&) { return std::nullopt; });
  read_.outlines.insert(read_.outlines.end(), described_.begin(), described_.end());
  const auto trace = [&] {
    read_.program = compiler.read(name, {entry, read_.outlines, task_.is_strict()});
  };
  try {
    trace();
  } catch (const Error& error) {
    if (!has_example || !lacks_arguments(error)) throw;
    read_example(name, entry);
    trace();
  }
  complete(read_.outlines, read_.program);
}

void Subject::read_example(const std::string& name, const std::string& entry) {
  read_.example = task_.compiler.read(name, {.entry = example});
  const std::vector<Tensor> values = outlines_of_results(*read_.example);
  read_.example_names =
      names_for(values, {.path = name, .entry = entry}, task_.compiler.registry());
  for (std::size_t k = 0; k < values.size(); ++k) {
    std::string& own = read_.example_names[k];
    if (find(read_.outlines, own) != nullptr) own.clear();
    if (!own.empty()) read_.outlines.emplace_back(own, values[k]);
  }
}

NamedTensors Subject::inputs() const {
  NamedTensors arguments = stored({});
  if (read_.example) {
    const NamedTensors made = task_.compiler.compile(*read_.example)({});
    for (std::size_t k = 0; k < made.size(); ++k)
      if (!read_.example_names.at(k).empty())
        arguments.emplace_back(read_.example_names[k], made[k].second);
  }
  for (auto& [name, tensor] : arguments) tensor = tensor.clone();
  for (const auto& [name, outline] : read_.outlines)
    if (find(arguments, name) == nullptr)
      arguments.emplace_back(name, seeded(outline, arguments.size()));
  return arguments;
}

Subject::Version Subject::version(const Json& steps) const {
  const Compiler& compiler = task_.compiler;
  const Cache cache(compiler.settings().cache_dir, compiler.settings().cache_limit_mb << 20);
  std::vector<Digest> keys{
      Digest().add(print(read_.program)).add(compiler.registry().fingerprint())};
  for (const Json& step : steps) keys.push_back(Digest(keys.back()).add(step.get<std::string>()));

  Version version{read_.program};
  for (std::size_t count = steps.size(); count > 0 && version.taken == 0; --count) {
    const std::optional<std::string> path = cache.find(keys[count]);
    if (!path) continue;
    const std::string entry = read_file(*path);
    const auto read = [&] { return parse(entry.substr(0, entry.find('\0'))); };
    version = {recent<Program>(keys[count], read), count};
  }
  const std::size_t recalled = version.taken;
  try {
    for (; version.taken < steps.size(); ++version.taken)
      compiler.optimize(version.program,
                        {.recipe = {parse_step(steps[version.taken])}, .strategy = ""});
  } catch (const Error& error) {
    version.refusal = error;
  }
  if (version.taken > recalled) cache.store(keys[version.taken], print(version.program) + '\0');
  return version;
}

Program Subject::after(const Json& steps) const {
  Version found = version(steps);
  if (found.refusal) throw Error(*found.refusal);
  return std::move(found.program);
}

bool lacks_arguments(const Error& error) {
  return error.diagnostic().message.find("is missing a required argument") != std::string::npos;
}

NamedTensors seeded_inputs(const Program& program) {
  NamedTensors arguments;
  complete(arguments, program);
  std::uint64_t seed = 0;
  for (auto& [name, tensor] : arguments) tensor = seeded(tensor, seed++);
  return arguments;
}

}  // namespace triode::server
