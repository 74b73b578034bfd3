#include "distributed.hpp"

#include <deque>

#include <triode/runtime.h>
#include <triode/ir/remap.hpp>

#include "agreement.hpp"
#include "exchange.hpp"
#include "world.hpp"

namespace triode::sharding::detail {
namespace {

class Distributed final : public Executable {
 public:
  Distributed(const Program& program, Agreement agreement, std::shared_ptr<const Executable> part)
      : parameters_(program.parameters),
        mesh_(mesh_of(program)),
        agreement_(std::move(agreement)),
        part_(std::move(part)) {}

  bool run(std::span<const Argument> given, std::vector<Result>& results) const override {
    agreement_.check(given);
    std::int64_t own_rank = rank();
    std::vector<Argument> arguments(given.begin(), given.end());
    arguments.push_back({&own_rank});
    std::deque<Extents> layouts;
    for (std::size_t k = 0; k < given.size(); ++k) {
      const auto* array = std::get_if<Container>(&parameters_[k]);
      if (array == nullptr || !array->sharding()) continue;
      const Extents& shape = layouts.emplace_back(
          array->sharding().shard_shape({given[k].shape, given[k].shape + array->rank()}, rank()));
      arguments.push_back({given[k].data, shape.data(),
                           layouts.emplace_back(Tensor::row_major_strides(shape)).data()});
    }
    serve_collectives();
    try {
      if (!part_->run(arguments, results)) return false;
    } catch (const std::exception& error) {
      fail_together(error.what());
      throw;
    }
    if (!results.empty()) take_notes(results);
    return true;
  }

 private:
  /// The part returns a pair: the results, and a list that describes the sharded ones.
  void take_notes(std::vector<Result>& results) const {
    results.erase(results.begin());
    std::size_t end = 0;
    for (int missing = 1; missing > 0; ++end) missing += results[end].length - 1;
    for (std::size_t k = end + 1; k < results.size();) {
      const auto next = [&] { return *results[k++].value.as<std::int64_t>(); };
      Tensor& array = results[next()].value;
      array.sharding.mesh = mesh_;
      for (int axis = 0; axis < array.rank(); ++axis) {
        array.sharding.axes.push_back(static_cast<int>(next()));
        array.whole.push_back(next());
      }
    }
    results.resize(end);
  }

  std::vector<Parameter> parameters_;
  std::vector<int> mesh_;
  Agreement agreement_;
  std::shared_ptr<const Executable> part_;
};

/// The ranks on a machine share its cores, unless the launcher has given each its own.
int share_of_cores() {
  return std::clamp(triode_processor_quota() / ranks().local_size(), 1, triode_processors());
}

}  // namespace

Program as_callers_see(Program program) {
  auto& all = program.parameters;
  all.erase(std::ranges::find(all, rank_parameter, name_of), all.end());
  return program;
}

Program with_shardings(const Program& program, const NamedTensors& inputs) {
  if (!mesh_of(program).empty()) return program;
  Remap remap;
  bool any = false;
  for (const auto& [name, input] : inputs) {
    const auto found = std::ranges::find(program.parameters, name, name_of);
    const auto* array =
        found == program.parameters.end() ? nullptr : std::get_if<Container>(&*found);
    if (array == nullptr || !input.sharding) continue;
    remap.set(*array, array->placed(input.place).sharded(input.sharding));
    any = true;
  }
  return any ? remap(program) : program;
}

std::shared_ptr<const Executable> make_on_every_rank(const Program& program, Settings settings,
                                                     const Make& make) {
  check_mesh(mesh_of(program));
  Agreement agreement(program);
  if (settings.threads == 0 && size() > 1) settings.threads = share_of_cores();
  const int own_turn = rank() == 0 ? 0 : ranks().local_rank() == 0 ? 1 : 2;
  std::shared_ptr<const Executable> part;
  for (const int turn : {0, 1, 2})
    together([&] {
      if (turn == own_turn) part = make(settings);
    });
  return std::make_shared<Distributed>(program, std::move(agreement), std::move(part));
}

}  // namespace triode::sharding::detail
