#include <catch2/catch.hpp>
#include <latch>
#include <thread>

#include <triode/plugin/format.hpp>
#include <triode/plugin/transformation.hpp>
#include <triode/support/files.hpp>

namespace {
using namespace triode;

std::string installed(const std::string& name) {
  return read_file(format("{}/{}.so", Registry::install_folder(), name));
}

TEST_CASE("threads that share a registry get the same extensions and one report", "[registry]") {
  const TemporaryFolder folder;
  std::string needy = installed("dot");
  needy.replace(needy.find("libtriode_core"), 9, "libabsent");
  write_file(folder.path() + "/dot.so", needy);
  write_file(folder.path() + "/dataflow.so", installed("dataflow"));
  write_file(folder.path() + "/simplify.so", installed("simplify"));
  const std::vector folders{folder.path()};
  const Registry shared(folders);

  constexpr int count = 8;
  std::vector<std::vector<const Extension*>> seen(count);
  std::latch start(count);
  const auto work = [&](int k) {
    const Registry own(folders);
    start.arrive_and_wait();
    seen[k].push_back(shared.find<Format>("dot"));
    for (const std::string& name : shared.names<Transformation>())
      if (own.find<Transformation>(name) && shared.problems().size() == 1)
        seen[k].push_back(shared.find<Transformation>(name));
  };
  std::vector<std::thread> threads;
  for (int k = 0; k < count; ++k) threads.emplace_back(work, k);
  for (std::thread& thread : threads) thread.join();

  std::vector<const Extension*> expected{nullptr};
  for (const std::string& name : shared.names<Transformation>())
    expected.push_back(&shared.get<Transformation>(name));
  CHECK(expected.size() > 5);
  CHECK(std::ranges::count(seen, expected) == count);
}

TEST_CASE("a library that is rebuilt is never taken for its earlier self", "[registry]") {
  const TemporaryFolder folder;
  const std::vector folders{folder.path()};
  const std::string path = folder.path() + "/mine.so";

  write_file(path, installed("dataflow"));
  const Registry first(folders);
  REQUIRE(first.find<Transformation>("MapFusion"));

  write_file(path, installed("loops"));
  const Registry late(folders);
  write_file(path, installed("simplify"));
  const Registry third(folders);

  CHECK(first.find<Transformation>("MapTiling"));
  CHECK(third.find<Transformation>("TaskletFusion"));
  CHECK(third.fingerprint() != first.fingerprint());
  CHECK_THROWS_WITH(late.get<Transformation>("LoopToMap"), Catch::Contains("has changed"));
}

}  // namespace
