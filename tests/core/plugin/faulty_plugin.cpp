// One transformation for each way to go wrong, and a sound one beside them.

#include <stdexcept>

#include <triode/plugin.hpp>

namespace {
using namespace triode;

enum class Stage { nowhere, constructor, pattern, advise, check, apply, graph };

template <Stage faulty, bool standard>
struct Faulty {
  static constexpr auto help = "A test's";
  static constexpr Phase phase = faulty == Stage::nowhere ? Phase::manual : Phase::simplify;

  static bool reach(Stage stage) {
    if (stage != faulty) return true;
    if (standard) throw std::runtime_error("out of luck");
    throw 42;
  }

  struct Match {
    Cursor tasklet;
  };
  static auto pattern() {
    reach(Stage::constructor);
    return match::op<Tasklet>(&Match::tasklet).where([](auto&) { return reach(Stage::pattern); });
  }

  static bool advise(const Match&) { return reach(Stage::advise); }

  static Verdict check(const Match&) {
    reach(Stage::check);
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Tasklet tasklet = m.tasklet.template get<Tasklet>();
    if (faulty != Stage::nowhere) tasklet.target = {Container::temporary("stray", DType::f64)};
    rw.replace(m.tasklet, tasklet);
    reach(Stage::apply);
  }
};

#define FAULTY(Name, stage, standard)            \
  struct Name : Faulty<Stage::stage, standard> { \
    static constexpr auto name = #Name;          \
  };                                             \
  TRIODE_PLUGIN(Name)

FAULTY(Harmless, nowhere, true)
FAULTY(ConstructorThrows, constructor, true)
FAULTY(ConstructorThrowsInt, constructor, false)
FAULTY(PatternThrows, pattern, true)
FAULTY(PatternThrowsInt, pattern, false)
FAULTY(AdviseThrows, advise, true)
FAULTY(AdviseThrowsInt, advise, false)
FAULTY(CheckThrows, check, true)
FAULTY(CheckThrowsInt, check, false)
FAULTY(ApplyThrows, apply, true)
FAULTY(ApplyThrowsInt, apply, false)
FAULTY(BreaksTheGraph, graph, true)

}  // namespace
