// Data descriptors, and the arrays that they stand for.

#include "frame.hpp"
#include "support_code.hpp"

namespace triode::sdfg {
namespace {

bool is_scalar(const Json& described) { return type_of(described) == "Scalar"; }

/// From the slowest axis to the fastest, if those strides leave no gaps.
std::optional<std::vector<int>> dense_order(const Shape& shape, const std::vector<Sym>& strides) {
  std::vector<int> order;
  Sym stride = 1;
  while (order.size() < shape.size()) {
    int next = static_cast<int>(shape.size()) - 1;
    while (next >= 0 &&
           (std::ranges::count(order, next) > 0 || (strides[next] != stride && shape[next] != 1)))
      --next;
    if (next < 0) return std::nullopt;
    order.insert(order.begin(), next);
    stride = stride * shape[next];
  }
  return order;
}

}  // namespace

Data Data::part(const Subset& subset) const {
  if (subset.size() != strides.size())
    fail("a subset of {} axes is taken of an array of {}", subset.size(), strides.size());
  Data result{{elements.dtype,
               {},
               [subset, at = elements.at](Index index) {
                 for (std::size_t k = 0; k < index.size(); ++k)
                   index[k] = subset[k].begin + subset[k].step * index[k];
                 return at(index);
               }},
              strides};
  for (std::size_t k = 0; k < subset.size(); ++k) {
    result.elements.shape.push_back(subset[k].count);
    result.strides[k] = strides[k] * subset[k].step;
  }
  return result;
}

const Json& Frame::descriptor(const std::string& name) const {
  const Json& described = field(attribute(graph, "_arrays"), name.c_str());
  if (described.is_null()) builder.refuse("there is no data called '{}'", name);
  return described;
}

DType Frame::dtype(const Json& type) const {
  const std::string name = type.is_object() ? type_of(type) : text(type, "int32");
  const std::optional<DType> known = parse_dtype(name == "bool_"   ? "bool"
                                                 : name == "int"   ? "int32"
                                                 : name == "float" ? "float64"
                                                                   : name);
  if (!known) builder.refuse("the type '{}' is not supported", name);
  return *known;
}

bool Frame::has_fixed_shape(const std::string& name) const {
  for (const char* key : {"shape", "strides", true_shape})
    for (const Json& extent : attribute(descriptor(name), key))
      for (const std::string& used : names_in(expression(text(extent))))
        if (assigned_.contains(used) || attribute(graph, "_arrays").contains(used) ||
            (!known_.contains(used) && !fixed_.contains(used) &&
             !attribute(graph, "symbols").contains(used)))
          return false;
  return true;
}

Layout Frame::layout(const Json& described, std::vector<Sym>& strides) {
  const std::string kind = type_of(described);
  if (kind != "Array" && kind != "Scalar" && kind != "View" && kind != "ArrayView" &&
      kind != "Reference" && kind != "ArrayReference")
    builder.refuse("data of the kind '{}' is not supported", kind);
  Shape shape;
  const Json& exact = attribute(described, true_shape);
  for (const Json& extent : exact.is_null() ? attribute(described, "shape") : exact)
    shape.push_back(symbolic(extent));
  if (shape.empty()) shape = {1};
  for (const Json& stride : attribute(described, "strides")) strides.push_back(symbolic(stride));
  if (strides.size() != shape.size()) strides = Layout::dense(shape).strides;
  const auto order = dense_order(shape, strides);
  return order ? Layout::dense(shape, *order) : Layout::strided(shape, strides);
}

Data Frame::whole_of(const std::string& name, const Container& container,
                     std::vector<Sym> strides) {
  Index offset(container.rank());
  const Json& given = attribute(descriptor(name), "offset");
  for (std::size_t k = 0; k < offset.size() && k < given.size(); ++k)
    offset[k] = symbolic(given[k]);
  const auto at = [container, offset](const Index& index) {
    Memlet element{container, offset};
    for (std::size_t k = 0; k < offset.size(); ++k) element.index[k] = offset[k] + index[k];
    return element;
  };
  return {
      {container.dtype(), container.rank() == 0 ? Shape(strides.size(), 1) : container.shape(), at},
      std::move(strides)};
}

Container Frame::declare_argument(const std::string& name) {
  const Json& described = descriptor(name);
  std::vector<Sym> strides;
  const Layout laid = layout(described, strides);
  const DType type = dtype(attribute(described, "dtype"));
  if (name.starts_with("__return")) {
    Container result =
        builder.declare({Container::Role::temporary, name, type,
                         Layout::dense(laid.shape, laid.order.value_or(std::vector<int>()))});
    set_data(name, whole_of(name, result, result.strides()));
    return result;
  }
  Container argument(Container::Role::argument, name, type, is_scalar(described) ? Layout() : laid);
  builder.program.parameters.emplace_back(argument);
  // A scalar is passed by value.
  const Container storage =
      is_scalar(described) ? builder.declare(Container::temporary(name, type)) : argument;
  if (is_scalar(described)) builder.emit(Tasklet{{storage}, Expr(Memlet{argument})});
  set_data(name, whole_of(name, storage, strides));
  return argument;
}

void Frame::allocate(const std::string& name, bool zeroed) {
  const Json& described = descriptor(name);
  const DType type = dtype(attribute(described, "dtype"));
  if (type_of(described) == "Stream") {
    for (const Json& extent : attribute(described, "shape"))
      if (text(extent) != "1")
        builder.refuse("'{}' is an array of streams, which is not supported", name);
    streams_.insert_or_assign(name, dace::Stream(builder, name, type));
    return;
  }
  std::vector<Sym> strides;
  const Layout laid = layout(described, strides);
  const bool is_reference = type_of(described).ends_with("Reference");
  Container storage(is_reference ? Container::Role::carried : Container::Role::temporary, name,
                    type, product(laid.shape) == 1 && !is_reference ? Layout() : laid);
  if (!storage.layout().order && !is_reference) {
    const Container padded = builder.declare(
        Container::temporary(name, type, {symbolic(attribute(described, "total_size"))}));
    storage = Container::view(name, type, laid, padded, 0);
  }
  set_data(name, whole_of(name, builder.declare(storage), strides));
  lapsed_.erase(name);
  if (zeroed)
    builder.nest(Nest::Kind::map, storage.shape(), {}, [&](const Index& k) {
      builder.emit(Tasklet{{storage, k}, Expr::number(0, type)});
    });
}

void Frame::provide(const std::string& name, bool is_read) {
  if (!data_.contains(name) && !(is_read && lapsed_.contains(name))) allocate(name, false);
}

void Frame::renew(const std::string& reference) {
  std::vector<Sym> strides;
  const Json& described = descriptor(reference);
  const Layout laid = layout(described, strides);
  const Container fresh(Container::Role::temporary, reference, dtype(attribute(described, "dtype")),
                        laid);
  set_data(reference, whole_of(reference, builder.declare(fresh), strides));
}

void Frame::receive(const std::string& name, const Port& given) {
  if (const auto* queue = std::get_if<dace::Stream>(&given.what)) {
    streams_.insert_or_assign(name, *queue);
    return;
  }
  allocate(name, false);
  dace::Code(surroundings())
      .store(data(name).elements.first(), std::get<Typed>(given.what), nullptr);
}

const Data& Frame::data(const std::string& name) {
  if (data_.contains(name)) return data_.at(name);
  descriptor(name);
  if (lapsed_.contains(name))
    builder.refuse("the shape of '{}' is set within a loop or a branch, and it is used after that",
                   name);
  builder.refuse("'{}' is used before it has any storage", name);
}

const dace::Stream* Frame::stream(const std::string& name) {
  return streams_.contains(name) ? &streams_.at(name) : nullptr;
}

/// Where each axis steps along one of the origin's, the subscripts are simply handed on. Otherwise,
/// as in a reshape, it is a view of the memory.
Data Frame::alias(const std::string& name, const Data& origin) {
  std::vector<Sym> strides;
  const Layout laid = layout(descriptor(name), strides);
  const DType type = dtype(attribute(descriptor(name), "dtype"));
  const Shape& outer = origin.elements.shape;
  std::vector<int> axes(laid.shape.size(), -1);
  bool follows = type == origin.elements.dtype;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (laid.shape[k] == 1) continue;
    for (int a = 0; a < std::ssize(outer) && axes[k] < 0; ++a)
      if (outer[a] != 1 && origin.strides[a] == strides[k] && std::ranges::count(axes, a) == 0)
        axes[k] = a;
    follows = follows && axes[k] >= 0;
  }
  for (int a = 0; a < std::ssize(outer); ++a)
    follows =
        follows && (outer[a] == 1 || std::ranges::count(axes, a) > 0 || product(laid.shape) == 1);
  const Container shell(Container::Role::temporary, name, type, Layout::dense(laid.shape));
  const Memlet first = origin.elements.first();
  if (!follows) {
    const Sym bytes = first.container.address(first.index) * size_of(first.container.dtype());
    return whole_of(name,
                    builder.declare(Container::view(name, type, laid, first.container,
                                                    floor_div(bytes, size_of(type)))),
                    strides);
  }
  Data result = whole_of(name, shell, strides);
  result.elements.at = [axes, own = result.elements.at,
                        elements = origin.elements](const Index& index) {
    Index position(elements.shape.size());
    for (std::size_t k = 0; k < axes.size(); ++k)
      if (axes[k] >= 0) position[axes[k]] = own(index).index[k];
    return elements.at(position);
  };
  return result;
}

void Frame::rebind(const std::string& reference, const Data& origin) {
  const Container target = data(reference).elements.first().container;
  const Memlet first = origin.elements.first();
  const Sym offset = first.container.address(first.index);
  const bool is_whole = offset == 0 && first.container.layout() == target.layout();
  const Container source =
      is_whole ? first.container
               : builder.declare(Container::view(reference, target.dtype(), target.layout(),
                                                 first.container, offset));
  builder.emit(Carry{{{target, source}}});
}

std::optional<Port> Frame::constant(const std::string& name) {
  const Json& pair = field(attribute(graph, "constants_prop"), name.c_str());
  if (!pair.is_array()) return std::nullopt;
  const DType type = dtype(attribute(pair.at(0), "dtype"));
  const auto number = [&](const Json& value) { return evaluate(expression(text(value))); };
  if (type_of(pair.at(1)) != "ndarray") {
    const Typed value = number(pair.at(1));
    return Port{is_signed(type) ? value : Typed{dace::converted(value, type)}};
  }
  if (!constants_.contains(name)) {
    const Json& values = field(pair.at(1), "data");
    Shape shape;
    for (const Json* row = &values; row->is_array() && !row->empty(); row = &row->front())
      shape.emplace_back(std::ssize(*row));
    const Container table = Container::temporary(name, type, shape);
    const std::function<void(const Json&, Index)> fill = [&](const Json& part, Index index) {
      if (index.size() == shape.size())
        return builder.emit(Tasklet{{table, index}, dace::converted(number(part), type)});
      if (shape[index.size()] != std::ssize(part))
        builder.refuse("the rows of the constant '{}' differ in length", name);
      index.emplace_back(0);
      for (const Json& item : part) fill(item, index), index.back() = index.back() + 1;
    };
    builder.resume(start_, [&] { builder.declare(table), fill(values, {}); });
    constants_.emplace(name, Elements{type, shape, [table](const Index& index) {
                                        return Memlet{table, index};
                                      }});
  }
  return Port{constants_.at(name)};
}

}  // namespace triode::sdfg
