#include "ranks.hpp"

#include <sstream>

#include <triode/sharding.hpp>

#include "example.hpp"
#include "inputs.hpp"

namespace triode::driver {
namespace {

constexpr int most_ranks = 1 << 20;
/// An axis of components is not worth cutting.
constexpr std::int64_t short_axis = 12;
/// The arrays of a staggered grid differ in length by no more.
constexpr std::int64_t stagger = 8;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// The leading long axes of the largest array are cut, and so are those about as long in the
/// others.
void choose_shardings(NamedTensors& inputs, const std::vector<int>& mesh) {
  const auto largest = std::ranges::max_element(inputs, {}, [](const auto& input) {
    return std::pair(input.second.rank() > 0, input.second.size());
  });
  if (largest == inputs.end() || largest->second.rank() == 0)
    fail("there is no array among the inputs to divide among the ranks");
  const std::string model = largest->first;
  std::vector<std::int64_t> lengths = largest->second.shape;
  if (std::ssize(lengths) < std::ssize(mesh))
    fail("a mesh of {} axes cannot cut '{}', which has {}", mesh.size(), model, lengths.size());
  std::stable_partition(lengths.begin(), lengths.end(),
                        [](std::int64_t length) { return length > short_axis; });
  for (auto& [name, array] : inputs) {
    Sharding sharding{mesh, std::vector(array.rank(), Sharding::whole)};
    for (int m = 0; m < std::ssize(mesh); ++m) {
      const std::int64_t slack = std::min(stagger, lengths[m] / 4);
      for (int axis = 0; axis < array.rank(); ++axis) {
        if (sharding.axes[axis] != Sharding::whole ||
            std::abs(array.shape[axis] - lengths[m]) > slack)
          continue;
        sharding.axes[axis] = m;
        array.sharding = sharding;
        break;
      }
    }
  }
}

void apply_shardings(NamedTensors& inputs, const std::vector<int>& mesh,
                     const std::vector<std::string>& specs) {
  std::vector<std::string> names;
  for (const auto& [name, array] : inputs) names.push_back(name);
  for (const std::string& spec : specs) {
    const std::size_t sign = spec.find('=');
    if (sign == std::string::npos) misuse("--shard takes NAME=AXES, not '{}'", spec);
    const std::string name = spec.substr(0, sign);
    const auto input = std::ranges::find(inputs, name, &NamedTensors::value_type::first);
    if (input == inputs.end())
      fail("--shard: there is no input '{}'{}", name, suggestion(name, names));
    Sharding sharding{mesh};
    for (const std::string& axis : split(spec.substr(sign + 1), ','))
      sharding.axes.push_back(
          axis == "_" ? Sharding::whole
                      : parse_count(option::shard, axis, static_cast<int>(mesh.size()) - 1));
    if (std::ssize(sharding.axes) < input->second.rank())
      sharding.axes.resize(input->second.rank(), Sharding::whole);
    try {
      sharding.check(input->second.rank());
    } catch (const Error& error) {
      fail("--shard {}: {}", spec, error.diagnostic().message);
    }
    input->second.sharding = sharding;
  }
}

}  // namespace

std::vector<int> mesh_from(const CommandLine& line, const Settings& settings) {
  const std::optional<std::string> text = line.get(option::ranks);
  if (!text && line.has(option::shard) && !sharding::is_launched()) misuse("--shard needs --ranks");
  if (!text) return sharding::is_launched() ? std::vector{sharding::size()} : std::vector<int>();
  if (text == "auto") return {settings.execution.num_procs};
  std::vector<int> mesh;
  std::int64_t count = 1;
  for (const std::string& side : split(*text, 'x')) {
    count *= mesh.emplace_back(parse_count(option::ranks, side, most_ranks));
    if (count == 0 || count > most_ranks)
      misuse("--ranks takes from 1 to {} ranks, not '{}'", most_ranks, *text);
  }
  return mesh;
}

ReadOptions outlines_from(const CommandLine& line, const Compiler& compiler,
                          const std::vector<int>& mesh) {
  ReadOptions reading =
      read_options_from(line, [](const std::string&, const Tensor&) { return std::nullopt; });
  if (mesh.empty()) return reading;
  // The arrays that the program takes, and no others, have a say in how they are cut.
  if (!reading.spares.empty() || has_example(compiler, line.operand))
    read_program(line, compiler, reading);
  line.has(option::shard) ? apply_shardings(reading.inputs, mesh, line.all(option::shard))
                          : choose_shardings(reading.inputs, mesh);
  for (auto& [name, array] : reading.inputs)
    if (array.sharding) array.whole = array.shape;
  return reading;
}

NamedTensors inputs_for(const CommandLine& line, const Compiler& compiler, const Program& program) {
  const auto portion = [&](const std::string& name, const Tensor&) -> std::optional<Sharding> {
    const auto found = std::ranges::find(program.parameters, name, name_of);
    if (found == program.parameters.end()) return std::nullopt;
    const auto* array = std::get_if<Container>(&*found);
    return array ? array->sharding() : Sharding();
  };
  ReadOptions reading = read_options_from(line, portion);
  if (has_example(compiler, line.operand)) read_program(line, compiler, reading);
  reading.drop_unused(program);
  // Each rank has made the whole of an array from inputs().
  for (auto& [name, array] : reading.inputs)
    if (const Sharding wanted = portion(name, array).value_or(Sharding());
        wanted && !array.sharding)
      array = sharding::shard(array, wanted);
  return reading.inputs;
}

}  // namespace triode::driver
