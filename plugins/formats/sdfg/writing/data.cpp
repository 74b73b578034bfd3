// Descriptors and memlets. A carried container is a reference, and so is a temporary that DaCe
// could not allocate once and for all.

#include <utility>

#include "../support_code.hpp"
#include "graph.hpp"

namespace triode::sdfg {
namespace {

/// DaCe has no arrays without axes.
Shape shape_of(const Container& array) { return array.rank() == 0 ? Shape{1} : array.shape(); }

Sym total_size(const Container& array) {
  if (array.layout().order) return product(array.shape());
  Sym last = 0;
  for (int axis = 0; axis < array.rank(); ++axis)
    last = last + (array.shape()[axis] - 1) * array.strides()[axis];
  return last + 1;
}

}  // namespace

Document GraphWriter::ranges(const Index& first, const Index& last) const {
  Document all = Document::array();
  for (std::size_t axis = 0; axis < first.size(); ++axis)
    all.push_back(
        {{"start", size(first[axis])}, {"end", size(last[axis])}, {"step", "1"}, {"tile", "1"}});
  return {{"type", "Range"}, {"ranges", all}};
}

Document GraphWriter::memlet(const Connection& connection, bool whole) const {
  const Container& array = connection.array;
  Index last = shape_of(array);
  for (Sym& extent : last) extent = extent - 1;
  Index first(last.size());
  const bool is_part = connection.first_and_last && !whole;
  if (is_part && !connection.first_and_last->first.empty())
    std::tie(first, last) = *connection.first_and_last;
  Sym volume = 1;
  for (std::size_t axis = 0; axis < last.size(); ++axis)
    volume = volume * (last[axis] - first[axis] + 1);
  Document attributes{{"data", names_(array)},
                      {"subset", ranges(first, last)},
                      {"volume", size(volume)},
                      {"is_data_src", !connection.is_output}};
  if (!is_part) attributes["dynamic"] = true;
  if (connection.reduction)
    attributes["wcr"] = resolution_for(*connection.reduction, array.dtype());
  return {{"type", "Memlet"}, {"attributes", attributes}};
}

Document GraphWriter::descriptor(const Container& array, const char* kind, bool transient) const {
  // A descriptor holds wherever it is looked at, so nothing may be assumed.
  const auto texts = [&](const std::vector<Sym>& values) {
    Document all = Document::array();
    for (const Sym& value : values) all.push_back(sympy(value, Facts(), names_));
    return all;
  };
  Document attributes{{"dtype", numpy_name(array.dtype())},
                      {"shape", texts(shape_of(array))},
                      {"transient", transient}};
  if (std::string_view(kind) != "Scalar") {
    attributes["strides"] = texts(array.rank() == 0 ? Shape{1} : array.strides());
    attributes["total_size"] = texts({total_size(array)}).front();
    attributes["offset"] = texts(Index(shape_of(array).size()));
  }
  // DaCe cannot define a reference whose size is set as the graph runs, and never needs that size.
  const auto is_given = [&](const Sym& extent) {
    return given_symbols_.includes(extent.symbols());
  };
  if (std::string_view(kind) == "ArrayReference" && !std::ranges::all_of(array.shape(), is_given)) {
    attributes[true_shape] = attributes["shape"];
    attributes["total_size"] = text_of(INT32_MAX);
    for (int axis = 0; axis < array.rank(); ++axis)
      if (!is_given(array.shape()[axis])) attributes["shape"][axis] = text_of(INT32_MAX);
  }
  return {{"type", kind}, {"attributes", attributes}};
}

void GraphWriter::add_symbol(const Symbol& symbol) {
  given_symbols_.insert(symbol);
  symbols_[names_(symbol)] = "int64";
}

void GraphWriter::add_argument(const Container& array, bool may_alias, bool by_value) {
  given_arrays_.insert(array);
  Document& described = arrays_[names_(array)] =
      descriptor(array, by_value ? "Scalar" : "Array", false);
  if (may_alias && !by_value) described["attributes"]["may_alias"] = true;
}

Container GraphWriter::declare_scalar(const std::string& name, DType dtype) {
  Container scalar = Container::temporary(name, dtype);
  arrays_[names_.define(scalar)] = descriptor(scalar, "Scalar", true);
  return scalar;
}

void GraphWriter::declare(const Container& local, Chain& chain) {
  const std::string name = names_.define(local);
  if (const Container* base = local.base()) {
    arrays_[name] = descriptor(local, "ArrayView", true);
    if (local.offset() == 0) return;
    const Layout line = Layout::dense({local.offset() + max(total_size(local), 1) + 1});
    const Container flat = Container::view(name + "_flat", local.dtype(), line, *base, 0);
    return declare(flat_bases_.insert_or_assign(local, flat).first->second, chain);
  }
  if (local.role() == Container::Role::carried) {
    arrays_[name] = descriptor(local, "ArrayReference", true);
    return references_.push_back(local);
  }
  const bool is_handed_on = handed_on_.contains(local);
  if (given_symbols_.includes(local.symbols()) && (!is_handed_on || loops_.empty())) {
    arrays_[name] = descriptor(
        local, local.rank() == 0 && !at_.region().exposes(local) ? "Scalar" : "Array", true);
    if (is_handed_on) arrays_[name]["attributes"]["lifetime"] = "SDFG";
    return;
  }
  arrays_[name] = descriptor(local, "ArrayReference", true);
  std::vector<Connection> connections{
      {.connector = "_out", .array = local, .is_output = true, .sets = true}};
  std::string arguments = names_.fresh(name + "_size");
  assign(chain, arguments, value_of(Expr(max(product(local.shape()), 0)), chain));
  for (const Container& holder : is_handed_on ? references_ : std::vector<Container>()) {
    connections.push_back({format("_in{}", connections.size()), holder});
    arguments += ", " + connections.back().connector;
  }
  writing_.allocates = true;
  const std::string code = format("{}dace::{}, {}>({});", fresh_storage,
                                  local.dtype() == DType::b8 ? "bool_" : numpy_name(local.dtype()),
                                  writing_.blocks, arguments);
  Document state = computation("Tasklet", {{"code", code_block(code, "CPP")}}, connections);
  // Even those of one element are wanted as pointers.
  Document& node = state["nodes"][0]["attributes"];
  for (const Connection& connection : connections)
    node[connection.is_output ? "out_connectors" : "in_connectors"][connection.connector] = {
        {"type", "pointer"}, {"dtype", numpy_name(connection.array.dtype())}};
  append(chain, std::move(state));
}

/// The moves happen at once, so several go by way of spare references.
void GraphWriter::carry(const Carry& carry, Chain& chain) {
  const auto set = [&](const Container& target, const Container& source) {
    State state;
    const int from = access(state, source, false, true);
    const int to = access(state, target, true, false);
    add_edge(state, from, "", to, "set", memlet({"", source}, true));
    append(chain, state_block(std::move(state)));
  };
  std::vector<Carry::Move> moves = carry.moves;
  for (Carry::Move& move : moves) {
    if (moves.size() == 1) break;
    const Container spare(Container::Role::carried, move.target.name() + "_next",
                          move.target.dtype(), move.target.layout());
    arrays_[names_.define(spare)] = descriptor(spare, "ArrayReference", true);
    set(spare, std::exchange(move.source, spare));
  }
  for (const Carry::Move& move : moves) set(move.target, move.source);
}

}  // namespace triode::sdfg
