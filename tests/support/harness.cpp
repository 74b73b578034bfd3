#include "harness.hpp"

#include <catch2/catch.hpp>
#include <random>

#include <triode/support/files.hpp>

namespace triode::test {
namespace {

/// Each symbol is `size` plus its position, or `size` itself for 0 and 1.
NamedTensors make_inputs(const Program& program, std::int64_t size) {
  std::map<Symbol, std::int64_t> values;
  for (const Parameter& parameter : program.parameters)
    if (const auto* symbol = std::get_if<Symbol>(&parameter))
      values.emplace(*symbol, size > 1 ? size + std::ssize(values) : size);
  const auto value = [&](const Sym& s) {
    return s.evaluate([&](auto& symbol) { return values.at(symbol); });
  };
  if (std::ranges::any_of(program.requirements, [&](const Sym& r) { return value(r) == 0; }))
    return {};

  std::mt19937 random(size);
  NamedTensors inputs;
  for (const auto& [symbol, number] : values) {
    inputs.emplace_back(symbol.name(), Tensor::zeros(DType::i64, {}));
    *inputs.back().second.as<std::int64_t>() = number;
  }
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr) continue;
    std::vector<std::int64_t> shape;
    for (const Sym& extent : array->shape()) shape.push_back(value(extent));
    const Tensor tensor = Tensor::zeros(array->dtype(), shape);
    for (std::int64_t k = 0; k < tensor.size(); ++k)
      Scalar::of(static_cast<std::int64_t>(random() % 7) - 3)
          .cast(tensor.dtype)
          .store(tensor.as<char>() + k * size_of(tensor.dtype));
    inputs.emplace_back(array->name(), tensor);
  }
  return inputs;
}

std::string show(const NamedTensors& tensors) {
  std::string text;
  for (const auto& [name, strided] : tensors) {
    const Tensor tensor = strided.clone();
    text += format("\n{}[{}]:", name, join(tensor.shape));
    for (std::int64_t k = 0; k < tensor.size(); ++k) {
      const Scalar element =
          Scalar::load(tensor.dtype, tensor.as<char>() + k * size_of(tensor.dtype));
      text += element.real == 0 && is_float(element.dtype) ? " 0" : format(" {}", element);
    }
  }
  return text;
}

/// With the schedule under which the shuffled interpreter reports iterations that meet.
Region audited(const Region& region) {
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions) inner = audited(inner);
    const auto* nest = op.as<Nest>();
    ops.push_back(nest && nest->kind != Nest::Kind::loop
                      ? op.with(Nest{nest->kind, nest->dims, regions.front(), "audited"})
                      : op.with_regions(regions));
  }
  return Region(std::move(ops), region.locals());
}

}  // namespace

const Compiler& compiler() {
  static const TemporaryFolder cache;
  static const Compiler instance(
      Settings{.cache_dir = cache.path(), .data_dir = "", .plugin_path = {}});
  return instance;
}

std::string tidy(const std::string& text) { return print(parse(text), Annotations::omit); }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void check_equivalent(const Program& expected, const Program& actual, const std::string& backend) {
  const Kernel oracle = compiler().compile(expected, {.backend = "interpreter", .strategy = ""});
  const Kernel tested = compiler().compile(actual, {.backend = backend, .strategy = ""});
  int runs = 0;
  for (const std::int64_t size : {0, 1, 5, 37}) {
    if (make_inputs(expected, size).empty()) continue;
    INFO("size " << size);
    CHECK(show(tested(make_inputs(expected, size))) == show(oracle(make_inputs(expected, size))));
    ++runs;
  }
  CHECK(runs > 0);
}

void check_rewrite(const std::string& step, const std::string& before, const std::string& after) {
  Program program = parse(before);
  apply(program, parse_step(step), compiler().registry());
  CHECK(print(program, Annotations::omit) == tidy(after));
  program.body = audited(program.body);
  check_equivalent(parse(before), program, "shuffled");
}

void check_refusal(const std::string& step, const std::string& text, const std::string& reason) {
  Program program = parse(text);
  CHECK_THAT(error_of([&] { apply(program, parse_step(step), compiler().registry()); }),
             Catch::Contains(reason));
  CHECK(print(program, Annotations::omit) == tidy(text));
}

}  // namespace triode::test
