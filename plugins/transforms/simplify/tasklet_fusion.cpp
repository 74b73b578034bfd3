// Puts a scalar's value in the place where it is read.
//
//   t = A[i]; B[i] = 2.0 * t   =>   B[i] = 2.0 * A[i]
//
// The definition stays while anything else may read it.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct TaskletFusion {
  static constexpr auto name = "TaskletFusion";
  static constexpr auto help = "Substitutes a scalar's value into an operation that reads it";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor producer, consumer;

    const Container& scalar() const { return producer.get<Tasklet>().target.container; }
    const Expr& value() const { return producer.get<Tasklet>().value; }
    bool only_use() const {
      return producer.region().owns(scalar()) && producer.region().users(scalar()).size() == 2;
    }
  };

  static auto pattern() {
    return match::scalar_assignment(&Match::producer)
        .feeding(match::op<Tasklet, Let, Check, Nest, While, Branch, Return>(&Match::consumer));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.consumer->span();
    const Effects& inputs = m.producer->effects();
    if (!is_private(m.scalar(), m.producer))
      return refuse(where, "'{}' is also used as an array", m.scalar());
    if (inputs.reads.contains(m.scalar()))
      return refuse(where, "'{}' depends on its old value", m.scalar());
    const bool structured = !m.consumer->regions().empty();
    if (m.consumer->effects().writes.contains(m.scalar()) && !m.consumer->as<Tasklet>())
      return refuse(where, "this also changes '{}'", m.scalar());
    if (calls_touch(*m.consumer, m.scalar())) return refuse(where, "a call takes '{}'", m.scalar());
    // A leaf reads before it writes, but a body may read again afterwards.
    return inputs_unchanged(m.producer,
                            m.consumer.position() + (structured && !only_tested(m) ? 1 : 0));
  }

  /// Nothing may be computed more often than before.
  static bool advise(const Match& m) {
    if (m.value().cost() == 0 &&
        (!m.value().symbolic() || m.value().symbolic()->terms().size() <= 2))
      return true;
    if (!m.consumer->regions().empty() && !only_tested(m)) return false;
    int reads = 0;
    for (const Expr& expr : m.consumer->expressions())
      expr.each_load(
          [&](const Memlet& element) { reads += element.container == m.scalar() ? 1 : 0; });
    const auto* update = m.consumer->as<Tasklet>();
    const bool replaced = update && update->target.container == m.scalar() &&
                          *std::ranges::upper_bound(m.producer.region().users(m.scalar()),
                                                    m.producer.position()) == m.consumer.position();
    reads += replaced && update->reduction ? 1 : 0;
    return reads == 1 && (replaced || m.only_use()) && m.value().cost() < 200;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Op reader = *m.consumer;
    if (const auto* t = reader.as<Tasklet>();
        t && t->reduction && t->target.container == m.scalar())
      reader = reader.with(Tasklet{t->target, Expr(*t->reduction, {Expr(t->target), t->value})});
    rw.replace(m.consumer,
               {Remap().set_loads(m.scalar(), [&](const Index&) { return m.value(); })(reader)});
    if (m.only_use()) rw.erase(m.producer);
  }

  /// Whether no region of the consumer reads the scalar.
  static bool only_tested(const Match& m) {
    return std::ranges::none_of(m.consumer->regions(),
                                [&](const Region& r) { return r.effects().touches(m.scalar()); });
  }
};

TRIODE_PLUGIN(TaskletFusion)
TRIODE_ALIAS(TrivialTaskletElimination, TaskletFusion)

}  // namespace
