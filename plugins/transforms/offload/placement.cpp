#include "placement.hpp"

#include <triode/analysis/footprint.hpp>
#include <triode/analysis/liveness.hpp>
#include <triode/ir/nests.hpp>

#include "kernels.hpp"
#include "mirrors.hpp"
#include "residence.hpp"

namespace triode::offload {
namespace {

using Role = Container::Role;

/// A loop of fewer iterations ends before a graph of its launches would be replayed.
constexpr std::int64_t least_replayed = 16;

/// A region that is being written.
struct Draft {
  std::vector<Op> ops;
  std::vector<Container> locals;
  Facts facts;
};

/// The positions between which a container lives on the device.
struct Stay {
  Container container;
  int first;
  int last;
};

class Placement {
 public:
  explicit Placement(const Program& program) : program_(program), residence_(program) {}

  Region body() {
    Facts facts;
    for (const Sym& requirement : program_.requirements) facts = facts.with(requirement);
    for (const Parameter& parameter : program_.parameters)
      if (const auto* array = std::get_if<Container>(&parameter)) arguments_.push_back(*array);
    return region(program_.body, facts, arguments_);
  }

 private:
  Region region(const Region& body, const Facts& facts, std::vector<Container> owned = {}) {
    Draft out{{}, body.locals(), facts};
    owned.insert(owned.end(), body.locals().begin(), body.locals().end());
    std::vector<Stay> stays;
    for (const Container& container : owned) {
      if (!residence_.is_resident(container)) continue;
      const std::vector<Container> made = container.base()
                                              ? std::vector{mirror_of_view(container)}
                                              : mirrors_.add(container, body.exposes(container));
      out.locals.insert(out.locals.end(), made.begin(), made.end());
      if (const auto stay = stay_of(container, body)) stays.push_back(*stay);
    }
    for (int position = 0; position < std::ssize(body.ops()); ++position) {
      const Op& op = body.ops()[position];
      for (const Stay& stay : stays)
        if (stay.first == position) arrive(stay, body, out);
      place(op, out);
      for (const Stay& stay : stays)
        if (stay.last == position) leave(stay, body, out);
      if (const Sym fact = established_by(op); fact != 1) out.facts = out.facts.with(fact);
    }
    return Region(std::move(out.ops), std::move(out.locals));
  }

  Container mirror_of_view(const Container& view) {
    return is_on_device(view) ? mirrors_.on_host(view) : mirrors_.on_device(view);
  }

  bool needs_on_device(const Op& op, const Container& container) const {
    if (!op.effects().touches(container)) return false;
    if (runs_on_device(op)) return true;
    if (op.as<Carry>()) return true;
    if (op.as<Return>())
      return op.effects().exposed.contains(container) && residence_.returns_on_device(container);
    return std::ranges::any_of(op.regions(), [&](const Region& inner) {
      return std::ranges::any_of(inner.users(container), [&](int position) {
        return needs_on_device(inner.ops()[position], container);
      });
    });
  }

  /// Nothing for what is always on the device, or never for longer than a kernel.
  std::optional<Stay> stay_of(const Container& container, const Region& body) const {
    if (container.role() > Role::temporary || is_on_device(container) ||
        residence_.visits(container))
      return std::nullopt;
    std::optional<Stay> stay;
    for (const int position : body.users(container))
      if (needs_on_device(body.ops()[position], container))
        stay = {container, stay ? stay->first : position, position};
    // A carried array may reach it at any time after that.
    if (stay && residence_.is_carried(container)) stay->last = std::ssize(body.ops()) - 1;
    return stay;
  }

  void arrive(const Stay& stay, const Region& body, Draft& out) {
    const Container& container = stay.container;
    const Op& op = body.ops()[stay.first];
    const bool filled =
        container.role() == Role::argument || body.users(container).front() < stay.first;
    if (filled && (shows_arguments(op, program_) || !overwrites(op, container, out.facts)))
      out.ops.push_back(mirrors_.upload(whole(container), op.span()));
    const auto writes = [&](int position) {
      return position >= stay.first && position <= stay.last &&
             body.ops()[position].effects().writes.contains(container);
    };
    if (residence_.is_carried(container) ? residence_.changes(container)
                                         : std::ranges::any_of(body.users(container), writes))
      away_.insert(container);
  }

  void leave(const Stay& stay, const Region& body, Draft& out) {
    const Container& container = stay.container;
    const Op& op = body.ops()[stay.last];
    const bool wanted =
        container.role() == Role::argument || body.users(container).back() > stay.last;
    if (wanted && away_.contains(container) && !op.as<Return>())
      out.ops.push_back(mirrors_.download(whole(container), op.span()));
    away_.erase(container);
  }

  /// The host has no copy that it can trust.
  bool is_away(const Container& container) const {
    for (const Container* part = &container; part != nullptr; part = part->base())
      if (lent_.contains(*part)) return false;
    const Container& root = container.root();
    if (is_on_device(root)) return true;
    if (root.role() != Role::carried) return away_.contains(root);
    return residence_.is_resident(root) && residence_.changes(root) && !residence_.visits(root);
  }

  bool touches_resident(const Op& op) const {
    const auto resident = [&](const Container& c) { return residence_.is_resident(c); };
    return std::ranges::any_of(op.effects().touched(), resident);
  }

  /// Brings the arguments home before what may raise, or only if it will where the host can tell.
  void before_a_raise(const Op& op, Draft& out) {
    if (!shows_arguments(op, program_)) return;
    std::vector<Op> downloads;
    for (const Container& argument : arguments_)
      if (!is_on_device(argument) && is_away(argument))
        downloads.push_back(mirrors_.download(whole(argument), op.span()));
    if (const auto* check = op.as<Check>(); check && !downloads.empty())
      downloads = {Op(Branch{~check->condition, Region(downloads)}, op.span())};
    out.ops.insert(out.ops.end(), downloads.begin(), downloads.end());
  }

  void place(const Op& op, Draft& out) {
    if (op.as<Check>()) {
      const Op fetched = with_fetches(op, out);
      before_a_raise(fetched, out);
      return out.ops.push_back(fetched);
    }
    const bool stepwise = op.as<Branch>() || (!runs_on_device(op) && holds(op, runs_on_device));
    if (!stepwise) before_a_raise(op, out);
    if (runs_on_device(op)) return on_device(op, out);
    if (!touches_resident(op) && !uses_device_data(op) && op.effects().exits != Effects::returns &&
        !holds(op, runs_on_device) && !(stepwise && shows_arguments(op, program_)))
      return out.ops.push_back(op);
    if (op.as<Carry>()) return carry(op, out);
    if (op.as<Call>()) return call(op, out);
    const Op fetched = with_fetches(op, out);
    if (op.as<Return>()) return results(fetched, out);
    if (op.as<Tasklet>()) return tasklet(fetched, out);
    if (op.as<Invoke>()) return invoke(fetched, out);
    if (op.regions().empty()) return out.ops.push_back(fetched);
    if (!lend(fetched, out)) out.ops.push_back(structured(fetched, out.facts));
  }

  void on_device(const Op& op, Draft& out) {
    FlatSet<Container> visitors;
    for (const Access& access : footprint(op))
      if (residence_.is_resident(access.container()) && residence_.visits(access.container()))
        visitors.insert(access.container());
    for (const Container& array : visitors)
      out.ops.push_back(mirrors_.upload(whole(array), op.span()));
    out.ops.push_back(mirrors_.on_device(op));
    for (const Container& array : visitors)
      if (op.effects().writes.contains(array))
        out.ops.push_back(mirrors_.download(whole(array), op.span()));
  }

  void carry(const Op& op, Draft& out) {
    Carry both;
    for (const auto& [target, source] : op.as<Carry>()->moves) {
      both.moves.push_back({mirrors_.on_host(target), mirrors_.on_host(source)});
      if (residence_.is_resident(target))
        both.moves.push_back({mirrors_.on_device(target), mirrors_.on_device(source)});
    }
    out.ops.push_back(op.with(std::move(both)));
  }

  /// A library node on the host, or a transfer, whose operand on the device is where it should be.
  void call(const Op& op, Draft& out) {
    Call changed = *op.as<Call>();
    std::vector<Op> after;
    for (auto* windows : {&changed.inputs, &changed.outputs}) {
      for (Window& window : *windows) {
        const Container container = window.memlet.container;
        if (is_transfer(op) && is_on_device(container)) continue;
        if (is_away(container)) {
          const bool input = windows == &changed.inputs;
          const Window part = window.strides() ? window : whole(container);
          if (input || !window.strides()) out.ops.push_back(mirrors_.download(part, op.span()));
          if (!input) after.push_back(mirrors_.upload(part, op.span()));
        }
        window.memlet = mirrors_.on_host(window.memlet);
      }
    }
    out.ops.push_back(op.with(std::move(changed)));
    out.ops.insert(out.ops.end(), after.begin(), after.end());
  }

  /// Each element that its own expressions read from the device comes down into a scalar.
  Op with_fetches(const Op& op, Draft& out) {
    std::vector<std::pair<Memlet, Memlet>> fetched;
    const auto fetch = [&](const Expr& part) {
      const Memlet* element = part.load();
      if (element == nullptr) return part;
      if (!is_away(element->container)) return Expr(mirrors_.on_host(*element));
      const auto known = std::ranges::find(fetched, *element, &std::pair<Memlet, Memlet>::first);
      if (known != fetched.end()) return Expr(known->second);
      const Memlet scalar{Container::temporary(element->container.name(), part.dtype())};
      out.locals.push_back(scalar.container);
      out.ops.push_back(transfer({{}, mirrors_.on_device(*element)}, {{}, scalar}, op.span()));
      return Expr(fetched.emplace_back(*element, scalar).second);
    };
    return op.with_expressions([&](const Expr& expr) { return expr.transform(fetch); });
  }

  void tasklet(const Op& op, Draft& out) {
    Tasklet changed = *op.as<Tasklet>();
    const Window element{{}, changed.target};
    const bool away = is_away(changed.target.container);
    changed.target = mirrors_.on_host(changed.target);
    if (away && changed.reduction) out.ops.push_back(mirrors_.download(element, op.span()));
    out.ops.push_back(op.with(std::move(changed)));
    if (away) out.ops.push_back(mirrors_.upload(element, op.span()));
  }

  void invoke(const Op& op, Draft& out) {
    Invoke changed = *op.as<Invoke>();
    std::vector<Op> after;
    for (Invoke::Operand& operand : changed.operands) {
      if (!operand.array) continue;
      if (is_away(*operand.array)) {
        out.ops.push_back(mirrors_.download(whole(*operand.array), op.span()));
        if (operand.is_written) after.push_back(mirrors_.upload(whole(*operand.array), op.span()));
      }
      operand.array = mirrors_.on_host(*operand.array);
    }
    for (Memlet& result : changed.results) {
      if (is_away(result.container)) after.push_back(mirrors_.upload({{}, result}, op.span()));
      result = mirrors_.on_host(result);
    }
    out.ops.push_back(op.with(std::move(changed)));
    out.ops.insert(out.ops.end(), after.begin(), after.end());
  }

  void results(const Op& op, Draft& out) {
    FlatSet<Container> fetched;
    const auto bring = [&](const Container& array) {
      if (is_away(array) && !fetched.contains(array.root()) && fetched.insert(array))
        out.ops.push_back(mirrors_.download(whole(array), op.span()));
    };
    for (const Container& argument : arguments_)
      if (!is_on_device(argument)) bring(argument);
    Return changed = *op.as<Return>();
    for (Return::Item& item : changed.items) {
      if (!item.array) continue;
      const bool stays = residence_.returns_on_device(*item.array);
      if (!stays) bring(*item.array);
      item.array = stays ? mirrors_.on_device(*item.array) : mirrors_.on_host(*item.array);
    }
    out.ops.push_back(op.with(std::move(changed)));
  }

  /// Runs a loop or a nest of the host's on copies that are made once. Returns false, having done
  /// nothing, if it must be taken step by step.
  bool lend(const Op& op, Draft& out) {
    const auto is_devices = [&](const Op& part) {
      return runs_on_device(part) || is_transfer(part) ||
             (part.as<Carry>() && touches_resident(part));
    };
    if (op.as<Branch>() || holds(op, is_devices) || residence_.sees_overlap(op, device))
      return false;
    FlatSet<Container> touched;
    FlatSet<Container> written;
    for (const Access& access : footprint(op)) {
      const Container& container = access.container();
      if (!is_away(container)) continue;
      // What a carried array holds may be larger than its own shape says.
      if (access.anywhere && container.role() == Role::carried) return false;
      touched.insert(container);
      if (access.writes()) written.insert(container);
    }
    if (op.effects().exits > 0 && !written.empty()) return false;
    for (const Container& array : touched)
      if (!overwrites(op, array, out.facts))
        out.ops.push_back(mirrors_.download(whole(array), op.span()));
    const FlatSet<Container> before = lent_;
    lent_.merge(touched);
    // These came home before it. A second download would undo writes through a carried array.
    if (shows_arguments(op, program_))
      for (const Container& argument : arguments_)
        if (!is_on_device(argument)) lent_.insert(argument);
    out.ops.push_back(structured(op, out.facts));
    lent_ = before;
    for (const Container& array : written)
      out.ops.push_back(mirrors_.upload(whole(array), op.span()));
    return true;
  }

  Op structured(const Op& op, const Facts& facts) {
    const auto* nest = op.as<Nest>();
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions) inner = region(inner, nest ? facts.with(nest->dims) : facts);
    const Region body = regions.front();
    Op placed = op.with_regions(std::move(regions));
    if (nest == nullptr) return placed;
    if (nest->kind != Nest::Kind::loop) return holds(body, is_transfer) ? as_loops(placed) : placed;
    const auto interrupts = [](const Op& inner) {
      return is_transfer(inner) || is_device_call(inner);
    };
    const bool replays =
        nest->schedule.empty() && holds(body, is_kernel) &&
        std::ranges::none_of(body.ops(), interrupts) &&
        nest->dims[0].extent().constant().value_or(least_replayed) >= least_replayed;
    return replays ? scheduled(placed, "gpu_graph") : placed;
  }

  const Program& program_;
  Residence residence_;
  Mirrors mirrors_;
  std::vector<Container> arguments_;
  /// Arguments and temporaries that have changed on the device, or will during their stay.
  FlatSet<Container> away_;
  /// Those that the host's current loop has copies of.
  FlatSet<Container> lent_;
};

/// The carried arrays that something reads, at once or after more carries.
FlatSet<Container> used_carried(const Region& body) {
  FlatSet<Container> used;
  std::vector<Carry::Move> moves;
  walk(body, [&](const Op& op) {
    if (const auto* carry = op.as<Carry>()) {
      moves.insert(moves.end(), carry->moves.begin(), carry->moves.end());
    } else if (op.regions().empty()) {
      used.merge(op.effects().reads);
      used.merge(op.effects().writes);
    }
  });
  for (bool grown = true; std::exchange(grown, false);)
    for (const auto& [target, source] : moves)
      grown = (used.contains(target) && used.insert(source.root())) || grown;
  return used;
}

Region without_idle_moves(const Region& region, const FlatSet<Container>& used) {
  if (!region.effects().carries) return region;
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    if (const auto* carry = op.as<Carry>()) {
      Carry kept = *carry;
      std::erase_if(kept.moves,
                    [&](const Carry::Move& move) { return !used.contains(move.target); });
      if (!kept.moves.empty()) ops.push_back(op.with(std::move(kept)));
      continue;
    }
    ops.push_back(
        op.with_each_region([&](const Region& inner) { return without_idle_moves(inner, used); }));
  }
  return region.with_ops(std::move(ops));
}

}  // namespace

bool overwrites(const Op& op, const Container& array, const Facts& facts) {
  const Effects& effects = op.effects();
  if (!effects.writes.contains(array) || effects.exposed.contains(array)) return false;
  const Access all{.element = {array}, .mode = Access::Mode::read, .span = {}, .anywhere = true};
  const auto fills = [&](const Access& write) { return covers(write, all, facts); };
  return std::ranges::any_of(footprint(op, array), fills) &&
         !(effects.reads.contains(array) && live_on_entry(Region({op}), array, facts));
}

Region with_transfers(const Program& program) {
  const Region body = Placement(program).body();
  return without_idle_moves(body, used_carried(body));
}

}  // namespace triode::offload
