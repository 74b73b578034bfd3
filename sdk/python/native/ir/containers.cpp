// Container, Dim and Window.

#include "binding.hpp"

#include <triode/ir/nests.hpp>

namespace triode::python::ir {
namespace {

constexpr std::size_t most_axes = 64;

Container declared(Container::Role role, const std::string& name, DType dtype,
                   const std::vector<Size>& shape) {
  if (shape.size() > most_axes) fail("'{}' has more than {} axes", name, most_axes);
  for (const Sym& extent : values_of(shape))
    if (extent.constant().value_or(0) < 0) fail("'{}' has the negative extent {}", name, extent);
  return {role, name, dtype, Layout::dense(values_of(shape))};
}

Expr element_at(const Container& self, const std::variant<Size, std::vector<Size>>& key) {
  const Index index =
      values_of(key.index() == 0 ? std::vector{std::get<Size>(key)} : std::get<1>(key));
  if (std::ssize(index) != self.rank())
    fail("'{}' has {} axes, not {}", self, self.rank(), index.size());
  return Expr(Memlet{self, index});
}

const char* role_of(const Container& self) {
  constexpr std::array names{"argument", "temporary", "view", "carried"};
  return names.at(static_cast<std::size_t>(self.role()));
}

}  // namespace

void bind_containers(nb::module_& module) {
  nb::class_<Container>(module, "Container",
                        "An array or a scalar. `a[i, j]` and `s[()]` are elements.")
      .def_prop_ro("name", &Container::name)
      .def_prop_ro("dtype", &Container::dtype)
      .def_prop_ro("role", role_of, "'argument', 'temporary', 'view' or 'carried'.")
      .def_prop_ro("shape", [](const Container& self) { return expressions_of(self.shape()); })
      .def_prop_ro(
          "strides", [](const Container& self) { return expressions_of(self.strides()); },
          "In elements.")
      .def_prop_ro(
          "base",
          [](const Container& self) {
            return self.base() ? std::optional(*self.base()) : std::nullopt;
          },
          "What a view lies in.")
      .def_prop_ro("whole", whole, "All its elements, as an operand of a Call.")
      .def("__getitem__", element_at)
      .def(
          "__eq__",
          [](const Container& self, nb::handle other) {
            const Container* given = nullptr;
            return nb::try_cast(other, given) && given && self == *given;
          },
          nb::arg().none())
      .def("__hash__", &Container::id)
      .def("__repr__",
           [](const Container& self) {
             return format("{}: {}[{}]", self, self.dtype(), join(self.shape()));
           })
      // Python would otherwise iterate by subscripts, without end.
      .attr("__iter__") = nb::none();

  for (const auto& [name, one] : {std::pair("argument", Container::Role::argument),
                                  {"temporary", Container::Role::temporary}}) {
    const auto make = [role = one](const std::string& own, DType dtype,
                                   const std::vector<Size>& shape) {
      return declared(role, own, dtype, shape);
    };
    module.def(name, make, "name"_a, "dtype"_a, "shape"_a = nb::tuple(),
               "A new row-major container of that role.");
  }

  const auto make_dim = [](Dim* self, const Expr& index, const Size& begin, const Size& end) {
    new (self) Dim{symbol_of(index), begin.value(), end.value()};
  };
  const auto strips = [](const Dim& self, int size) {
    if (size < 1) fail("a strip has at least one point, not {}", size);
    return strip_mine(self, size);
  };
  nb::class_<Dim>(module, "Dim", "An index and its half-open range.")
      .def("__init__", make_dim, "index"_a, "begin"_a, "end"_a)
      .def_prop_ro("index", [](const Dim& self) { return Expr(Sym(self.index)); })
      .def_prop_ro("begin", [](const Dim& self) { return Expr(self.begin); })
      .def_prop_ro("end", [](const Dim& self) { return Expr(self.end); })
      .def_prop_ro("extent", [](const Dim& self) { return Expr(self.extent()); })
      .def("strip_mine", strips, "size"_a,
           "The strips that cover it, and the points of one strip under the old index.")
      .def("__repr__",
           [](const Dim& self) { return format("{} in {}:{}", self.index, self.begin, self.end); });

  const auto make_window = [](Window* self, const Expr& element, const std::vector<Dim>& dims) {
    new (self) Window{dims, element_of(element)};
  };
  nb::class_<Window>(module, "Window",
                     "The array of the values of an element as some indices vary.")
      .def("__init__", make_window, "element"_a, "dims"_a = nb::tuple())
      .def_prop_ro("element", [](const Window& self) { return Expr(self.memlet); })
      .def_prop_ro("dims", [](const Window& self) { return self.dims; })
      .def_prop_ro("shape", [](const Window& self) { return expressions_of(self.shape()); });
}

}  // namespace triode::python::ir
