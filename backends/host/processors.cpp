#include "processors.hpp"

#include <array>

#include <triode/support/text.hpp>

namespace triode::host {
namespace {

#ifdef __x86_64__
constexpr auto plainest = "x86-64";
constexpr auto on_the_plainest = R"([[gnu::target("arch=x86-64")]])";
/// Each extension that a compiler uses unasked: its macro, and its name for the test at run time.
constexpr auto extensions =
    std::to_array<std::pair<const char*, const char*>>({{"SSE3", "sse3"},
                                                        {"SSSE3", "ssse3"},
                                                        {"SSE4_1", "sse4.1"},
                                                        {"SSE4_2", "sse4.2"},
                                                        {"SSE4A", "sse4a"},
                                                        {"POPCNT", "popcnt"},
                                                        {"AVX", "avx"},
                                                        {"AVX2", "avx2"},
                                                        {"FMA", "fma"},
                                                        {"FMA4", "fma4"},
                                                        {"XOP", "xop"},
                                                        {"BMI", "bmi"},
                                                        {"BMI2", "bmi2"},
                                                        {"GFNI", "gfni"},
                                                        {"AVX512F", "avx512f"},
                                                        {"AVX512VL", "avx512vl"},
                                                        {"AVX512BW", "avx512bw"},
                                                        {"AVX512DQ", "avx512dq"},
                                                        {"AVX512CD", "avx512cd"},
                                                        {"AVX512VBMI", "avx512vbmi"},
                                                        {"AVX512VBMI2", "avx512vbmi2"},
                                                        {"AVX512VNNI", "avx512vnni"},
                                                        {"AVX512BITALG", "avx512bitalg"},
                                                        {"AVX512VPOPCNTDQ", "avx512vpopcntdq"}});
#else
constexpr auto plainest = "armv8-a";
constexpr auto on_the_plainest = "";
constexpr std::array<std::pair<const char*, const char*>, 0> extensions{};
#endif

}  // namespace

std::vector<std::string> Tier::flags() const {
  return {"-march=" + march, "-Dtriode=triode_tier" + suffix, "-Dtriode_main=triode_main" + suffix};
}

std::string Tier::test() const {
  std::string text =
      format("extern \"C\" {} bool triode_runs{}() ", on_the_plainest, suffix) + "{\n";
  if (!extensions.empty()) text += "  __builtin_cpu_init();\n";
  for (const auto& [macro, name] : extensions)
    text += format("#ifdef __{}__\n  if (!__builtin_cpu_supports(\"{}\")) return false;\n#endif\n",
                   macro, name);
  return text + "  return true;\n}\n";
}

std::vector<Tier> tiers_for(const std::string& march) {
  if (!march.empty()) return {{march, "_0"}};
#ifdef __x86_64__
  return {{plainest, "_0"}, {"x86-64-v3", "_1"}};
#else
  return {{plainest, "_0"}};
#endif
}

std::vector<std::string> any_processor() { return {format("-march={}", plainest)}; }

std::string choice_among(const std::vector<Tier>& tiers) {
  std::string declarations =
      "using triode_main_type = int(triode_call*, const triode_argument*);\n";
  std::string choice = "nullptr";
  for (const Tier& tier : tiers) {
    declarations += format("extern \"C\" triode_main_type triode_main{};\n", tier.suffix);
    declarations += format("extern \"C\" bool triode_runs{}();\n", tier.suffix);
    choice = format("triode_runs{}() ? triode_main{} : {}", tier.suffix, tier.suffix, choice);
  }
  return declarations + "static triode_main_type* triode_best_main() { return " + choice + "; }\n";
}

}  // namespace triode::host
