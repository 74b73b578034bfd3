// A transformation that brings down whichever process asks about it.

#include <cstdlib>

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Crash {
  static constexpr auto name = "Crash";
  static constexpr auto help = "Aborts";

  struct Match {
    Cursor map;
  };
  static auto pattern() { return match::map(&Match::map); }
  static Verdict check(const Match&) { std::abort(); }
  static void apply(const Match&, Rewriter&) {}
};

TRIODE_PLUGIN(Crash)

}  // namespace
