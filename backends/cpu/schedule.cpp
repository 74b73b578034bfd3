// The steps that choose threads, chunks and vectors. They write the options of host::Schedule.
//
//   map (i) { reduce (j) { S } }
//   =>   map (i) [threads = 1] { reduce (j) [lanes = 16] [vector = 1] { S } }

#include <bit>

#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/host/emitter.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/plugin.hpp>

namespace triode::cpu {
namespace {

using host::Accumulators, host::Schedule;

/// An array of this size has left the caches by the time that anything reads it.
constexpr int streamed_mebibytes = 32;

/// Whether it runs over a few components, each with long maps of its own. Those share out more
/// evenly, and give each thread the same rows as the maps around them do.
bool is_over_components(const Nest& nest) {
  constexpr int most_components = 12;
  const auto is_long_map = [](const Op& op) {
    const Nest* map = op.as(Nest::Kind::map);
    return map && map->schedule.empty() && !map->dims.front().extent().constant();
  };
  const auto fits = [&](const Op& op) {
    return op.regions().empty() ? !is_call(op) : is_long_map(op);
  };
  return nest.dims.size() == 1 &&
         nest.dims.front().extent().constant().value_or(INT64_MAX) <= most_components &&
         std::ranges::any_of(nest.body.ops(), is_long_map) &&
         std::ranges::all_of(nest.body.ops(), fits);
}

/// As many as fill the registers that hide the latency of combining. A pairwise sum has its own.
int usual_lanes(const Nest& nest, Accumulators totals) {
  for (const int position : pairwise_sums(nest))
    totals.erase(nest.body.ops()[position].as<Tasklet>()->target.container);
  if (totals.empty()) return 0;
  unsigned bytes = 0;
  int room = machine().accumulator_bytes;
  for (const auto& [target, prim] : totals) {
    bytes += size_of(target.dtype());
    // The test for NaN makes each step take twice as long.
    if (prim >= Prim::min && prim <= Prim::fmax && is_float(target.dtype()))
      room = 2 * machine().accumulator_bytes;
  }
  // With fewer lanes than its narrowest type has in a vector, the host compiler narrows them all.
  return std::max(std::min(room / static_cast<int>(std::bit_ceil(bytes)), bytes <= 2 ? 64 : 32),
                  host::points_per_vector(nest.body, nest.dims.back().index));
}

/// Whether a map fills whole arrays, but for their borders. If they are larger than the caches,
/// nothing is gained by fetching their old contents there.
bool fills_arrays(const Nest& map) {
  const auto fills = [&](const Op& op) {
    const auto* tasklet = op.as<Tasklet>();
    if (tasklet == nullptr) return op.as<Let>() != nullptr;
    const Container& array = tasklet->target.container;
    const auto spans = [](const Dim& dim, const Sym& extent) {
      return !extent.constant() ? (extent - dim.extent()).constant().has_value()
                                : extent == dim.extent();
    };
    return map.body.owns(array) || (!map.body.effects().reads.contains(array) &&
                                    std::ranges::equal(map.dims, array.shape(), spans));
  };
  return map.kind == Nest::Kind::map && std::ranges::all_of(map.body.ops(), fills);
}

/// In a longer program no one map repays the code for streaming its stores.
bool has_few_nests(const Program& program) {
  constexpr int few = 16;
  int count = 0;
  walk(program.body, [&](const Op& op) { count += is_unordered(op) ? 1 : 0; });
  return count <= few;
}

bool is_gpu_kernel(const Op& op) {
  return is_unordered(op) && op.as<Nest>()->schedule.starts_with("gpu") &&
         op.as<Nest>()->schedule != "gpu_threads";
}

/// Gives each nest the options that it lacks.
class Defaults {
 public:
  Defaults(const Cursor& first, bool skip_kernels)
      : program_(first.program()), aliases_(first.aliases()), skip_kernels_(skip_kernels) {}

  Region operator()(const Region& region, bool in_threads, bool may_stream) {
    for (const Container& local : region.locals())
      if (host::is_variable(local, region)) variables_.insert(local);
    return region.with_each_op([&](const Op& op) { return scheduled(op, in_threads, may_stream); });
  }

 private:
  Op scheduled(const Op& op, bool in_threads, bool may_stream) {
    if (skip_kernels_ && is_gpu_kernel(op)) return op;
    // The test for streaming would slow a sweep that stays in cache, as those in loops tend to.
    if (!is_unordered(op))
      return op.with_each_region([&](const Region& inner) {
        return (*this)(inner, in_threads, may_stream && op.as<Branch>() != nullptr);
      });
    Nest nest = *op.as<Nest>();
    const auto choose = [&](const char* key, int value) {
      if (value != 0) nest.options.try_emplace(key, value);
    };
    const auto totals = host::accumulators_of(
        op, program_, aliases_, [&](const Container& c) { return variables_.contains(c); });
    const bool suits = totals && !is_over_components(nest);
    if (suits && (is_straight(nest.body) || host::tree_of(nest))) choose("vector", 1);
    if (suits && !in_threads && wants_threads(op))
      choose("threads", std::min(host::divisible_dims(op), totals->empty() ? 2 : 1));
    const Schedule chosen(op.with(nest));
    const bool has_threads = totals && !in_threads && chosen.threads > 0;
    if (totals && chosen.vector != 0) choose("lanes", usual_lanes(nest, *totals));
    if (has_threads && may_stream && chosen.vector != 0 && fills_arrays(nest))
      choose("stream", streamed_mebibytes);
    if (has_threads) choose("dynamic", is_even(op) ? 0 : 1);
    if (has_threads && !totals->empty() && !host::tree_of(nest))
      choose("chunks", Schedule::most_chunks);
    nest.body = (*this)(nest.body, in_threads || has_threads, may_stream);
    return op.with(std::move(nest));
  }

  /// Work that is known to be small is not even offered to the runtime.
  bool wants_threads(const Op& op) const {
    const Nest& nest = *op.as<Nest>();
    const auto is_taken = [&](const Op& inner) {
      return (is_unordered(inner) && Schedule(inner).threads > 0) ||
             (skip_kernels_ && is_gpu_kernel(inner));
    };
    if (nest.schedule == "sequential" || nest.schedule == "vector" || holds(nest.body, is_taken))
      return false;
    const std::optional<Scalar> known = work(op).constant();
    return !known || 2 * known->real >= machine().thread_grain;
  }

  const Program& program_;
  const Aliases& aliases_;
  bool skip_kernels_;
  std::set<Container> variables_;
};

struct CPUSchedule : Pass {
  static constexpr auto name = "CPUSchedule";
  static constexpr auto help = "Chooses threads, chunks and vectors wherever no step has";

  struct Params {
    bool skip_kernels = false;
  };
  static constexpr auto params =
      std::tuple{param("skip_kernels", &Params::skip_kernels, "leaves a GPU's kernels alone")};

  static Verdict check(const Match&, const Params&) { return legal; }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace_region(m.first, Defaults(m.first, p.skip_kernels)(m.program().body, false,
                                                                 has_few_nests(m.program())));
  }
};

struct OneNest {
  struct Match {
    Cursor nest;
  };
  static auto pattern() { return match::unordered(&Match::nest); }

  static Verdict is_separable(const Cursor& nest) {
    const auto is_variable = [&](const Container& c) {
      return c.role() == Container::Role::temporary &&
             host::is_variable(c, nest.within_owner_of(c).region());
    };
    const Cursor relaxed = nest.under(Licence::any);
    if (!host::accumulators_of(*nest, relaxed.program(), nest.aliases(), is_variable))
      return refuse(nest->span(), "its points meet in an array, or in a variable that is no total");
    return order_of(nest.get<Nest>(), nest.program()) == Nest::Order::pairwise ? legal
                                                                               : regroups(nest);
  }

  /// Threads and lanes keep the tree of a pairwise sum, and regroup the terms of any other.
  static Nest separated(const Cursor& at) {
    Nest nest = at.get<Nest>();
    if (has_rounding_sums(*at) && nest.order != Nest::Order::pairwise)
      nest.order = Nest::Order::open;
    return nest;
  }
};

struct SetThreads : OneNest {
  static constexpr auto name = "SetThreads";
  static constexpr auto help = "Chooses how a nest is cut among the host's threads";

  struct Params {
    int dims = 1;
    bool dynamic = false;
    int chunks = Schedule::most_chunks;
  };
  static constexpr auto params = std::tuple{
      param("dims", &Params::dims,
            "the leading dimensions that may be cut; 0 keeps it on one thread")
          .at_least(0),
      param("dynamic", &Params::dynamic, "threads take pieces as they become free"),
      param("chunks", &Params::chunks, "the most parts of a reduction whose order is open")
          .at_least(1)};

  static Verdict check(const Match& m, const Params& p) {
    const Span& where = m.nest->span();
    if (p.dims == 0) return legal;
    if (p.chunks > Schedule::most_chunks)
      return refuse(where, "it can have up to {} chunks", Schedule::most_chunks);
    if (const int most = host::divisible_dims(*m.nest); p.dims > most)
      return refuse(where, "only {} of its dimensions can be cut", most);
    for (auto outer = m.nest.parent(); outer; outer = outer->parent())
      if (is_unordered(**outer) && Schedule(**outer).threads > 0)
        return refuse((*outer)->span(), "the nest around it has the threads");
    return is_separable(m.nest);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest nest = p.dims > 0 ? separated(m.nest) : m.nest.get<Nest>();
    nest.options["threads"] = p.dims;
    if (p.dims > 0) nest.options["dynamic"] = p.dynamic ? 1 : 0;
    if (p.dims > 0 && nest.kind == Nest::Kind::reduce) nest.options["chunks"] = p.chunks;
    rw.replace(m.nest, nest);
  }
};

struct SetVectors : OneNest {
  static constexpr auto name = "SetVectors";
  static constexpr auto help =
      "Chooses whether the host runs a nest in vectors, and with how many lanes";

  struct Params {
    bool vector = true;
    int lanes = 0;
  };
  static constexpr auto params = std::tuple{
      param("vector", &Params::vector, "marks the last dimension for the vectoriser"),
      param("lanes", &Params::lanes, "the partial results of each total; 0 leaves that open")
          .at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    if (!p.vector) return legal;
    if (p.lanes > Schedule::most_lanes || (p.lanes & (p.lanes - 1)) != 0)
      return refuse(m.nest->span(), "its lanes must be a power of two up to {}",
                    Schedule::most_lanes);
    if (!is_straight(m.nest.body()))
      return refuse(m.nest->span(), "its body holds a loop, a check or an array");
    return is_separable(m.nest);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest nest = p.vector ? separated(m.nest) : m.nest.get<Nest>();
    nest.options["vector"] = p.vector ? 1 : 0;
    nest.options.erase("lanes");
    if (p.vector && p.lanes > 0) nest.options["lanes"] = p.lanes;
    rw.replace(m.nest, nest);
  }
};

TRIODE_PLUGIN(CPUSchedule)
TRIODE_PLUGIN(SetThreads)
TRIODE_PLUGIN(SetVectors)

}  // namespace
}  // namespace triode::cpu
