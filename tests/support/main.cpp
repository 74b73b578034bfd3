#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#include <cstdlib>

#include <triode/support/files.hpp>

/// No test touches the user's cache, settings or plugins.
int main(int count, char** arguments) {
  const triode::TemporaryFolder home;
  setenv("TRIODE_CACHE_DIR", (home.path() + "/cache").c_str(), 1);
  setenv("TRIODE_DATA_DIR", (home.path() + "/data").c_str(), 1);
  setenv("TRIODE_CONFIG", (home.path() + "/settings.json").c_str(), 1);
  unsetenv("TRIODE_PLUGIN_PATH");
  return Catch::Session().run(count, arguments);
}
