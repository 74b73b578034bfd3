// A libFuzzer target for the readers that Triode has written itself. TRIODE_TEST_READER chooses
// one: py, tir, sdfg, recipe, npy or so. An Error is a right answer to any input.

#include <cstdlib>
#include <fstream>

#include <triode/support/files.hpp>
#include <triode/triode.hpp>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace triode;
  static const std::string kind = std::getenv("TRIODE_TEST_READER");
  static const TemporaryFolder folder;
  static const Compiler compiler;
  const std::string path = format("{}/input.{}", folder.path(), kind);
  std::ofstream(path, std::ios::binary).write(data, static_cast<std::streamsize>(size));
  if (kind == "recipe") {
    parse_recipe(read_source(path));
  } else if (kind == "npy") {
    read_npy(path);
  } else if (kind == "so") {
    Registry(std::vector{folder.path()}).problems();
  } else if (kind == "py") {
    compiler.registry().get<Format>(kind).entries(path);
  } else {
    compiler.read(path);
  }
  return 0;
} catch (const triode::Error&) {
  return 0;
}
