#include "subject.hpp"

#include <triode/plugin/scalar_function.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include "given.hpp"
#include "options.hpp"
#include "recent.hpp"

namespace triode::server {
namespace {

using driver::Elements;

/// The page shows it beside the Arguments field.
[[noreturn]] void blame_arguments(const std::string& message) {
  throw RemediableError("arguments", Error(Diagnostic{{}, "In Arguments, " + message}));
}

NamedTensors stored_inputs(const Json& source, Elements elements) {
  const std::string data = text_at(source, "data", "");
  if (data.empty()) return {};
  const Portion nothing = [](const std::string&, const Tensor&) { return std::nullopt; };
  return read_npz(given_file(data, "npz"), elements == Elements::omitted ? nothing : Portion());
}

Described described_in(const Json& source, Elements elements) try {
  const Described described(text_at(source, "arguments", ""));
  return elements == Elements::computed ? described.filled() : described;
} catch (const Error& error) {
  blame_arguments(error.diagnostic().message);
}

/// An array that `data` has under the same name and of the same shape takes a seeded one's place.
void add_expression(const Compiler& compiler, const std::string& path,
                    const Described::Expression& expression, ReadOptions& reading,
                    Elements elements) try {
  if (extension_of(path) != "py") fail("it must be an array or a number");
  const HostValue numpy{.kind = HostValue::Kind::library, .text = "numpy"};
  const driver::Made made(
      compiler, path,
      {.entry = expression.lambda, .inputs = expression.parameters, .compounds = {{"np", numpy}}},
      elements);
  ReadOptions own;
  made.add_to(own, expression.name, made.value());
  std::erase_if(reading.inputs, [&](const auto& input) {
    const auto& [name, stored] = input;
    if (!name.starts_with(expression.name + ".") || !reading.spares.contains(name)) return false;
    const Tensor* twin = find(own.inputs, name);
    const bool fits =
        twin && twin->rank() > 0 && twin->shape == stored.shape && twin->dtype == stored.dtype;
    return reading.spares.erase(name), !fits;
  });
  made.add_to(reading, expression.name, made.value());
} catch (const Error& error) {
  const Span& where = error.diagnostic().where;
  const bool is_in_file = where && !where.file->name.starts_with('<');
  blame_arguments(format("'{}' cannot be made: {}{}", expression.name, error.diagnostic().message,
                         is_in_file ? format(" (at {}:{})", where.file->name, where.line) : ""));
}

Program read_function(const Compiler& compiler, const std::string& path, ReadOptions& reading,
                      const Described& described, Elements elements) {
  const bool is_python = extension_of(path) == "py";
  // A syntax error comes first, since it would spoil the expressions too.
  if (is_python) driver::has_example(compiler, path);
  for (const Described::Expression& expression : described.expressions)
    add_expression(compiler, path, expression, reading, elements);
  try {
    return driver::read_with_example(compiler, path, reading, elements);
  } catch (const Error& error) {
    const std::string& message = error.diagnostic().message;
    const auto is_named = [&](const std::string& name) {
      return message.find(format("has no parameter '{}'", name)) != std::string::npos;
    };
    if (std::ranges::any_of(described.plain, is_named, &NamedTensors::value_type::first) ||
        std::ranges::any_of(described.expressions, is_named, &Described::Expression::name))
      blame_arguments(message);
    if (driver::lacks_arguments(error)) throw RemediableError("arguments", error);
    if (is_python && error.exception().empty() && error.diagnostic().where && reading.grad.empty())
      throw RemediableError("python", error);
    throw;
  }
}

}  // namespace

void unpack(const Json& source) {
  const Json& files = member(source, "files");
  for (const auto& file : files.items()) write_user_file(file.key(), text_at(files, file.key()));
}

ReadOptions given_in(const Json& source, const Described& described, Elements elements) {
  ReadOptions reading{text_at(source, "entry", ""), stored_inputs(source, elements)};
  std::erase_if(reading.inputs, [&](const auto& input) { return described.has(input.first); });
  for (const auto& [spare, array] : reading.inputs) reading.spares[spare] = "";
  std::ranges::copy(described.plain, std::back_inserter(reading.inputs));
  return reading;
}

Subject::Subject(const Task& task, const Json& source) : task_(task), source_(source) {
  unpack(source);
  const Digest key = Digest()
                         .add(dump(source))
                         .add(dump(task.preferences))
                         .add(task.compiler.registry().fingerprint());
  read_ = recent<Reading>(key, [&] { return read(Elements::omitted); });
}

Subject::Reading Subject::read(Elements elements) const {
  const Compiler& compiler = task_.compiler;
  if (const std::string graph = text_at(source_, "graph", ""); !graph.empty())
    return {compiler.read(given_file(graph, "tir")), stored_inputs(source_, elements)};

  const Described described = described_in(source_, elements);
  ReadOptions reading = given_in(source_, described, elements);
  reading.strict = task_.is_strict();
  reading.grad = driver::split_names(text_at(source_, "grad", ""));
  Program program = read_function(compiler, text_at(source_, "name"), reading, described, elements);
  const std::size_t given = reading.inputs.size();
  complete(reading.inputs, program);
  for (std::size_t k = given; k < reading.inputs.size() && elements == Elements::computed; ++k)
    reading.inputs[k].second = seeded(reading.inputs[k].second, k);
  return {std::move(program), std::move(reading.inputs)};
}

NamedTensors Subject::inputs() const {
  const auto [program, inputs] = read(Elements::computed);
  return text_at(source_, "graph", "").empty() ? inputs : driver::laid_out_for(program, inputs);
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

NamedTensors seeded_inputs(const Program& program) {
  NamedTensors arguments;
  complete(arguments, program);
  std::uint64_t seed = 0;
  for (auto& [name, tensor] : arguments) tensor = seeded(tensor, seed++);
  return arguments;
}

}  // namespace triode::server
