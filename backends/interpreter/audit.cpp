#include "audit.hpp"

#include <utility>

namespace triode::interpreter {

void Audit::read(const Cell& cell, const Memlet& element, const Span& where) {
  record(cell, reads, std::nullopt, element, where);
}

void Audit::write(const Cell& cell, const Tasklet& tasklet, const Span& where) {
  record(cell, tasklet.reduction ? reduces : writes, tasklet.reduction, tasklet.target, where);
}

void Audit::record(const Cell& cell, Mode mode, std::optional<Prim> reduction,
                   const Memlet& element, const Span& where) {
  for (Open& nest : open_) {
    History& history = nest.cells[cell];
    if (history.iteration != nest.iteration) {
      history.iteration = nest.iteration;
      history.earlier_modes |= std::exchange(history.modes, 0);
      history.earlier_where = history.where;
    }
    if (!history.reduction) history.reduction = reduction;
    const bool commutes = nest.kind == Nest::Kind::reduce && reduction == history.reduction;
    const Mode counted = mode == reduces && !commutes ? writes : mode;
    if (history.earlier_modes != 0 && (history.earlier_modes != counted || counted == writes)) {
      Diagnostic race{where, format("two iterations of a {} meet at '{}'", nest.kind, element)};
      throw Error(race.note(*history.earlier_where, "the other access is here"));
    }
    history.modes |= counted;
    history.where = &where;
  }
}

}  // namespace triode::interpreter
