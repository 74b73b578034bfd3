// Assignment between two vectors that lie in one array with different steps.
//
// An assignment reads its whole source first, but for this case. NumPy copies such vectors in
// place, forwards or backwards by where they start, and so may read what it has just written.

#include "numpy.hpp"

namespace triode::numpy {

bool assign_in_place(Tracer& t, const Array& target, const Value& value) {
  const auto* source = value.as<Array>();
  if (source == nullptr || !source->stored() || source->rank() != 1 || target.rank() != 1)
    return false;
  const Memlet to = target.element({0}), from = source->element({0});
  if (to.container != from.container) return false;
  const Sym length = target.shape()[0];
  const Sym to_step = target.strides()[0], from_step = source->strides()[0];
  if (to_step == from_step || t.facts().proves(to_step * from_step <= 0 || length <= 1))
    return false;

  // It goes down through memory if the source starts below the target and reaches into it.
  const auto lowest = [&](const Memlet& first, const Sym& step) {
    return first.container.address(first.index) + select(step < 0, (length - 1) * step, 0);
  };
  const Sym gap = lowest(to, to_step) - lowest(from, from_step);
  const Sym downwards = gap > 0 && gap < length * max(from_step, -from_step);
  const Sym backwards = t.simplify((downwards && to_step > 0) || (!downwards && to_step < 0));

  const Dim written{Symbol("written"), 0, length}, read{Symbol("read"), 0, length};
  Facts meeting = t.facts().with({written, read});
  for (std::size_t axis = 0; axis < to.index.size(); ++axis)
    meeting = meeting.with(equal(target.element({written.index}).index[axis],
                                 source->element({read.index}).index[axis]));
  const auto is_safe = [&](const Sym& direction, const Sym& too_early) {
    return meeting.refutes(too_early) || meeting.refutes(direction && too_early);
  };
  if (is_safe(!backwards, Sym(written.index) < read.index) &&
      is_safe(backwards, Sym(written.index) > read.index))
    return false;
  if (t.decide(equal(source->shape()[0], length)) != true ||
      t.decide(to_step * from_step > 0) != true)
    return false;

  t.settle();
  t.nest(Nest::Kind::loop, {length}, {}, [&](const Index& turn) {
    const Index k{select(backwards, length - 1 - turn[0], turn[0])};
    t.emit(Tasklet{target.element(k), source->at(k)});
  });
  return true;
}

}  // namespace triode::numpy
