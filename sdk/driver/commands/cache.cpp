#include <triode/support/cache.hpp>

#include "options.hpp"

namespace triode::driver {
namespace {

std::string mebibytes(std::uint64_t bytes) {
  const std::uint64_t tenths = (bytes * 10 + (1 << 19)) >> 20;
  return format("{}.{} MiB", tenths / 10, tenths % 10);
}

int cache(const CommandLine& line) {
  const std::string action = line.operand.empty() ? "info" : line.operand;
  const std::vector<std::string> actions{"info", "clear"};
  if (std::ranges::count(actions, action) == 0)
    misuse("unknown action '{}'{}", action, suggestion(action, actions));

  const Settings settings = Settings::load();
  const Cache store(settings.cache_dir, settings.cache_limit_mb << 20);
  const Cache::Usage usage = store.usage();
  if (action == "info") {
    say("folder   {}", settings.cache_dir);
    say("entries  {}", usage.entries);
    say("size     {} of {} MiB", mebibytes(usage.bytes), settings.cache_limit_mb);
    return 0;
  }
  store.clear();
  if (store.usage().entries >= usage.entries && usage.entries > 0)
    fail("cannot remove the entries in '{}'", settings.cache_dir);
  say("removed {} {}, {}", usage.entries, usage.entries == 1 ? "entry" : "entries",
      mebibytes(usage.bytes));
  return 0;
}

}  // namespace

Command cache_command() {
  return {"cache",
          "[info|clear]",
          "Show or empty the cache of compiled programs",
          "TRIODE_CACHE_DIR moves it, and TRIODE_CACHE_LIMIT_MB bounds it.",
          {},
          cache};
}

}  // namespace triode::driver
