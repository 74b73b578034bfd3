#include "subject.hpp"

#include <triode/ir/prim.hpp>
#include <triode/plugin/scalar_function.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include "arguments.hpp"
#include "given.hpp"
#include "options.hpp"
#include "recent.hpp"

namespace triode::server {
namespace {

std::vector<std::string> functions_in(const std::string& text) {
  const std::string lines = "\n" + text;
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = lines.find("\ndef ", at)) != std::string::npos;) {
    at += 5;
    names.push_back(lines.substr(at, lines.find_first_of("( ", at) - at));
  }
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
  const bool has_example = std::erase(functions, Example::function) > 0;
  std::erase(functions, "main");

  std::string entry = text_at(source, "entry", "");
  if (entry.empty() && extension_of(name) == "py") {
    const auto programs = compiler.registry().get<Format>("py").entries(name);
    if (!programs.empty()) functions = programs;
    if (!functions.empty())
      entry = std::ranges::count(functions, "kernel") > 0 ? "kernel" : functions.back();
  }
  ReadOptions given{entry, stored([](const std::string&, const Tensor&) { return std::nullopt; }),
                    task_.is_strict()};
  given.grad = driver::split_names(text_at(source, "grad", ""));
  for (const auto& [spare, outline] : given.inputs) given.spares[spare] = "";
  given.inputs.insert(given.inputs.end(), described_.begin(), described_.end());
  try {
    read_.program = compiler.read(name, given);
  } catch (const Error& error) {
    // A part of an argument, such as "options.dt", has a meaning only beside the example's.
    const auto is_part = [](const auto& one) { return one.first.find('.') != std::string::npos; };
    if (!has_example || !(lacks_arguments(error) || std::ranges::any_of(described_, is_part)))
      throw;
    read_.program = read_.example.emplace(compiler, name, given).program();
  }
  given.drop_unused(read_.program);
  read_.outlines = given.inputs;
  if (read_.example)
    std::ranges::move(read_.example->outlines(), std::back_inserter(read_.outlines));
  complete(read_.outlines, read_.program);
}

NamedTensors Subject::inputs() const {
  NamedTensors arguments = stored({});
  std::erase_if(arguments, [&](const auto& one) { return find(outlines(), one.first) == nullptr; });
  if (read_.example)
    std::ranges::move(read_.example->values(task_.compiler), std::back_inserter(arguments));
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
    const auto read = [&] {
      return parse(entry.substr(0, entry.find('\0')), functions_of(compiler.registry()));
    };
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
