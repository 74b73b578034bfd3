#include <triode/plugin/format.hpp>

#include <triode/ir/memory.hpp>

namespace triode {

bool may_overlap(const Tensor& a, const Tensor& b) { return memory_of(a).meets(memory_of(b)); }

Specialisation Format::read(const ReadRequest& request, const Registry&) const {
  fail("'{}' is in a format that can be written but not read", request.path);
}

std::string Format::write(const Program&, const Registry&) const {
  fail("this format can be read but not written");
}

}  // namespace triode
