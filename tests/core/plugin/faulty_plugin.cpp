// An extension for each way to go wrong, and a sound transformation beside them.

#include <stdexcept>

#include <triode/plugin.hpp>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/format.hpp>
#include <triode/plugin/functions.hpp>
#include <triode/plugin/library.hpp>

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

[[noreturn]] void throw_standard() { throw std::runtime_error("out of luck"); }

/// A test spoils a copy of the library by changing this text.
const volatile char omen[] = "globals: sound";
const bool constructed = omen[9] == 's' ? true : (throw_standard(), false);

struct Throws : Expansion {
  static constexpr auto name = "matmul.Throws";
  static constexpr auto help = "A test's";
  std::optional<int> rank(const Call&, const Capabilities&) const override {
    return constructed ? 99 : -1;
  }
  Region expand(const Call&, const Span&) const override { throw_standard(); }
};

struct RankThrowsInt final : Throws {
  static constexpr auto name = "matmul.RankThrowsInt";
  std::optional<int> rank(const Call&, const Capabilities&) const override { throw 42; }
};

struct Invalid final : Throws {
  static constexpr auto name = "matmul.Invalid";
  Region expand(const Call&, const Span& span) const override {
    const Memlet stray{Container::temporary("stray", DType::f64)};
    return Region({Op(Tasklet{stray, Expr(stray)}, span)});
  }
};

struct BadFunctions final : Functions {
  static constexpr auto name = "bad";
  static constexpr auto help = "A test's";
  std::optional<Definition> find(const std::string& wanted) const override {
    if (wanted != "bad.call") return std::nullopt;
    return Native{"", [](Tracer&, std::span<const Value>) -> Value { throw 42; }};
  }
};

struct BadFormat final : Format {
  static constexpr auto name = "bad";
  static constexpr auto help = "A test's";
  Specialisation read(const ReadRequest&, const Registry&) const override { throw 42; }
  std::string write(const Program&, const Registry&) const override { throw_standard(); }
};

struct BadBackend final : Backend {
  static constexpr auto name = "bad";
  static constexpr auto help = "A test's";
  std::string source(const Program&) const override { throw_standard(); }
  std::string fingerprint(const Settings&) const override { return ""; }
  std::string build(const Program&, const Settings&) const override { throw_standard(); }
  std::shared_ptr<const Executable> load(const std::string&, const Settings&) const override {
    throw_standard();
  }
};

TRIODE_PLUGIN(Throws)
TRIODE_PLUGIN(RankThrowsInt)
TRIODE_PLUGIN(Invalid)
TRIODE_PLUGIN(BadFunctions)
TRIODE_PLUGIN(BadFormat)
TRIODE_PLUGIN(BadBackend)

}  // namespace
