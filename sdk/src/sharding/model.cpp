// What a distributed program sends, from its boxes alone.

#include "exchange.hpp"
#include "world.hpp"

namespace triode::sharding {
namespace {

/// A longer loop counts as so many of its first iteration.
constexpr std::int64_t most_followed = 64;

class Model {
 public:
  Model(const Program& program, const std::map<Symbol, std::int64_t>& values)
      : values_(values), ranks_(Sharding{mesh_of(program)}.ranks()) {
    follow(program.body, 1, 0);
  }

  std::vector<Exchange> result() const {
    std::vector<Exchange> all;
    for (const Site& site : sites_) {
      all.push_back(site.exchange);
      for (int rank = 0; rank < ranks_; ++rank) all.back().bytes += site.bytes[rank];
      all.back().most_bytes = std::ranges::max(site.bytes);
      all.back().most_messages = std::ranges::max(site.messages);
    }
    std::erase_if(all, [](const Exchange& exchange) { return exchange.bytes == 0; });
    return all;
  }

 private:
  struct Site {
    Exchange exchange;
    std::vector<double> bytes, messages;
  };

  /// What depends on data counts as zero.
  std::int64_t value(const Sym& integer) const {
    return integer.evaluate(
        [&](const Symbol& symbol) { return values_.contains(symbol) ? values_.at(symbol) : 0; });
  }

  void follow(const Region& region, double times, std::int64_t steps) {
    for (const Op& op : region.ops()) {
      if (const auto* let = op.as<Let>(); let && let->value.symbolic())
        values_[let->symbol] = value(*let->value.symbolic());
      if (const auto* nest = op.as<Nest>(); nest && nest->dims[0].index.name() == "peer")
        tabulate(*nest);
      if (!op.effects().ordered) continue;
      if (const auto* call = op.as<Call>()) count(*call, op.span(), times, steps);
      if (const auto* loop = op.as<Nest>()) iterate(*loop, times, steps);
      if (const auto* loop = op.as<While>()) follow(loop->body, times, steps > 0 ? steps : 1);
      if (const auto* branch = op.as<Branch>()) {
        const Sym* known = branch->condition.symbolic();
        if (!known || value(*known) != 0) follow(branch->then, times, steps);
        if (!known || value(*known) == 0) follow(branch->otherwise, times, steps);
      }
    }
  }

  void iterate(const Nest& loop, double times, std::int64_t steps) {
    const Dim& dim = loop.dims.front();
    const std::int64_t trips = value(dim.extent());
    if (steps == 0 && dim.extent().constant().value_or(3) > 2) steps = trips;
    const std::int64_t followed =
        trips > most_followed || (trips > 2 && ranks_ > most_followed) ? 1 : trips;
    for (std::int64_t k = 0; k < followed; ++k) {
      values_[dim.index] = value(dim.begin) + k;
      follow(loop.body, times * static_cast<double>(trips) / static_cast<double>(followed), steps);
    }
  }

  void tabulate(const Nest& boxes) {
    table_.clear();
    for (int peer = 0; peer < ranks_; ++peer) {
      values_[boxes.dims[0].index] = peer;
      follow(boxes.body, 0, 0);
      for (const Op& op : boxes.body.ops())
        if (const auto* entry = op.as<Tasklet>(); entry && entry->value.symbolic())
          table_.push_back(value(*entry->value.symbolic()));
    }
  }

  Site& site(const Exchange& exchange) {
    const auto found = std::ranges::find_if(sites_, [&](const Site& known) {
      return to_string(known.exchange.where) == to_string(exchange.where) &&
             known.exchange.array == exchange.array && known.exchange.purpose == exchange.purpose &&
             known.exchange.steps == exchange.steps;
    });
    if (found != sites_.end()) return *found;
    return sites_.emplace_back(
        Site{exchange, std::vector<double>(ranks_), std::vector<double>(ranks_)});
  }

  void count(const Call& call, const Span& span, double times, std::int64_t steps) {
    if (call.kind != "send" && call.kind != "all_reduce") return;
    const auto numbers = [&](const char* key) {
      return detail::numbers_in(call.attributes.at(key));
    };
    const int width = size_of(call.inputs[0].memlet.container.dtype());
    Site& own = site({span, call.attributes.at("array"), call.attributes.at("purpose"), steps});
    const auto add = [&](int rank, const detail::Extents& shape) {
      own.bytes[rank] += times * width * static_cast<double>(Tensor{.shape = shape}.size());
      own.messages[rank] += times;
    };
    if (call.kind == "send") {
      const detail::Boxes boxes({numbers("mesh"), numbers("split")}, table_);
      for (int rank = 0; rank < ranks_; ++rank)
        for (const detail::Boxes::Piece& piece : boxes.outgoing(rank))
          if (piece.peer != rank) add(rank, piece.shape);
    } else if (std::ranges::any_of(numbers("along"),
                                   [&](int m) { return numbers("mesh")[m] > 1; })) {
      // As if every rank's operand were as large as the first's.
      detail::Extents shape;
      for (const Sym& extent : call.inputs[0].shape()) shape.push_back(value(extent));
      for (int rank = 0; rank < ranks_; ++rank) add(rank, shape);
    }
  }

  std::map<Symbol, std::int64_t> values_;
  int ranks_;
  detail::Extents table_;
  std::vector<Site> sites_;
};

}  // namespace

std::vector<Exchange> exchanges(const Program& program,
                                const std::map<Symbol, std::int64_t>& values) {
  return Model(program, values).result();
}

}  // namespace triode::sharding
