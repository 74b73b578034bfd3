#include <triode/plugin/scalar_function.hpp>
#include <triode/testing.hpp>

#include <cstdio>
#include <filesystem>

#include <triode/support/files.hpp>
#include <triode/verify.hpp>

namespace triode {

struct PluginTest::State {
  std::filesystem::path library;
  TemporaryFolder cache{};
  std::optional<Compiler> made{};
  int checks = 0;
  bool failed = false;

  /// Made within a check, so that a missing library fails as anything else does.
  const Compiler& compiler() {
    if (made) return *made;
    if (!std::filesystem::exists(library)) fail("'{}' does not exist", library.string());
    return made.emplace(Settings{
        .cache_dir = cache.path(), .data_dir = "", .plugin_path = {library.parent_path()}});
  }

  bool check(const std::string& step, const std::function<void()>& body) {
    ++checks;
    try {
      body();
      return true;
    } catch (const Error& error) {
      std::fputs(format("check {} of {} failed\n{}\n", checks, step, error.what()).c_str(), stderr);
      failed = true;
      return false;
    }
  }
};

PluginTest::PluginTest(const std::string& library) : state_(std::make_shared<State>()) {
  state_->library = std::filesystem::current_path() / library;
}

bool PluginTest::rewrites(const std::string& step, const std::string& before,
                          const std::string& after) {
  return state_->check(step, [&] {
    Program original = parse(before, functions_of(state_->compiler().registry()));
    Program program = original;
    const Registry& registry = state_->compiler().registry();
    const Step taken = apply(program, parse_step(step), registry);
    const std::string actual = print(program, Annotations::omit);
    const std::string expected = print(parse(after, functions_of(registry)), Annotations::omit);
    if (actual != expected) fail("it gives\n{}instead of\n{}", actual, expected);
    // Only a step that declares a change of rounding is given a tolerance.
    original.strict = !departure(original, taken, Licence::none, registry);
    const Reference reference(state_->compiler(), original);
    if (reference.calls() == 0) fail("no seeded inputs suit the program");
    if (const auto difference = reference.compare(program))
      fail("it changes the result on\n{}\n{}", describe(difference->inputs),
           difference->why.render("note"));
  });
}

bool PluginTest::refuses(const std::string& step, const std::string& program,
                         const std::string& reason) {
  return state_->check(step, [&] {
    Program changed = parse(program, functions_of(state_->compiler().registry()));
    const Step parsed = parse_step(step);
    const Registry& registry = state_->compiler().registry();
    // That it does not load is no refusal.
    registry.get<Transformation>(parsed.transformation);
    try {
      state_->compiler().optimize(changed,
                                  {.recipe = {parsed}, .strategy = "", .departures = false});
    } catch (const Error& error) {
      const std::string& message = error.diagnostic().message;
      if (message.find(reason) != std::string::npos) return;
      fail("it is refused for another reason than '{}': {}", reason, message);
    }
    fail("it is not refused, and gives\n{}", print(changed, Annotations::omit));
  });
}

int PluginTest::status() const { return state_->failed ? 1 : 0; }

}  // namespace triode
