// The stores of a vector loop that may pass by the caches, for a map with the option `stream`.
//
// The lanes fill a local vector, which is then stored whole. So one copy of the loop can serve
// arrays of any size.

#pragma once

#include <triode/host/emitter.hpp>
#include "rows.hpp"

namespace triode::host {

class StreamedStores {
 public:
  /// It prints the test of the sizes, so it stands before the loop over blocks of `width` points.
  StreamedStores(const Nest& map, int width, const Aliases& aliases, cfamily::Expressions& print,
                 cfamily::Writer& out)
      : dim_(map.dims.back()), width_(width), print_(print), out_(out) {
    // The ends of a row are stored as usual, and a fence follows it.
    constexpr int shortest_row = 1024;
    const auto option = map.options.find("stream");
    if (option == map.options.end() || option->second <= 0) return;
    // A loop that updates anything keeps the old values in the lanes that it repeats.
    if (aliases.may_share(map.body.effects().reads, map.body.effects().writes)) return;
    for (const Op& op : map.body.ops())
      if (can_stream(op, map.body, aliases)) stores_.push_back({op.as<Tasklet>()->target, ""});
    if (stores_.empty()) return;
    const Container& array = stores_.front().element.container;
    const Sym bytes = size_of(array.dtype()) * product(array.shape());
    streams_ = print_.names.fresh("streams");
    out_.line("const Streams {}{{}};", streams_,
              print_.condition(dim_.extent() >= shortest_row &&
                               bytes >= Sym(std::int64_t{option->second} << 20)));
  }

  bool empty() const { return stores_.empty(); }
  /// The text of the test.
  std::string are_on() const { return streams_ + ".are_on()"; }

  void declare_vectors() {
    for (auto& [element, vector] : stores_) {
      vector = print_.names.fresh(element.container.name() + "_vector");
      out_.line("alignas(64) {} {}[{}];", cfamily::stored(element.container.dtype()), vector,
                width_);
    }
  }

  void redirect_to(const std::string& lane) {
    for (const auto& [element, vector] : stores_)
      print_.variables[element.container] = format("{}[{}]", vector, lane);
  }

  /// `first` is the index of the block's first point.
  void store_from(const std::string& first) {
    for (const auto& [element, vector] : stores_) {
      print_.variables.erase(element.container);
      out_.line("{}.store(&{} + ({} - {}), {});", streams_, print_(at_first_point(element, dim_)),
                first, print_(dim_.begin, Precedence::unary), vector);
    }
  }

 private:
  struct Store {
    Memlet element;
    std::string vector;
  };

  /// It must fill one vector forwards, and be the only access to its array under any name.
  bool can_stream(const Op& op, const Region& body, const Aliases& aliases) const {
    const auto* store = op.as<Tasklet>();
    if (store == nullptr || store->reduction) return false;
    const Container& array = store->target.container;
    const Effects& effects = body.effects();
    const auto is_other_name = [&](const Container& other) {
      return other != array && aliases.may_share(other, array);
    };
    return effects.writes.contains(array) && body.users(array).size() == 1 &&
           std::ranges::none_of(effects.touched(), is_other_name) &&
           size_of(array.dtype()) * width_ == vector_bytes &&
           store->target.is_fixed_by(effects.symbols) && advances_along(store->target, dim_);
  }

  const Dim& dim_;
  int width_;
  cfamily::Expressions& print_;
  cfamily::Writer& out_;
  std::vector<Store> stores_;
  std::string streams_;
};

}  // namespace triode::host
