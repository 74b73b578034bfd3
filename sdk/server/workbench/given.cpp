#include "given.hpp"

#include <filesystem>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

#include "options.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;

/// With the modules beside it that it may import.
void gather(const fs::path& file, Json& files) {
  const std::string text = read_source(file)->text;
  files[file.filename().string()] = text;
  if (extension_of(file) != "py") return;
  for (const fs::path& other : fs::directory_iterator(fs::absolute(file).parent_path())) {
    const std::string module = other.stem();
    const bool is_named = text.find("import " + module) != std::string::npos ||
                          text.find("from " + module + " ") != std::string::npos;
    if (other.extension() == ".py" && is_named && !files.contains(other.filename().string()))
      gather(other, files);
  }
}

}  // namespace

Json given_source(const driver::CommandLine& line) {
  if (line.operand.empty()) return nullptr;
  const fs::path file = line.operand;
  const ReadOptions reading = driver::read_options_from(line);
  Json source{{"name", file.filename()}, {"entry", reading.entry}, {"arguments", ""}};
  if (!reading.grad.empty()) source["grad"] = join(reading.grad);
  for (const auto& [name, problem] : reading.spares)
    if (!problem.empty()) log::at(log::Level::warn, "{}; it is left out", problem);
  if (extension_of(file) == "sdfgz") {
    source["name"] = file.stem().string() + ".tir";
    source["files"][text_at(source, "name")] = print(Compiler().read(file));
  } else {
    gather(file, source["files"]);
  }
  if (!reading.inputs.empty()) {
    const TemporaryFolder folder;
    write_npz(folder.path() + "/in.npz", reading.inputs);
    const std::string contents = read_file(folder.path() + "/in.npz");
    write_file(data_file(source["data"] = Digest().add(contents).hex()), contents);
  }
  return {{"path", fs::weakly_canonical(fs::absolute(file))}, {"source", source}};
}

std::string data_file(const std::string& digest) {
  if (digest.find_first_not_of("0123456789abcdef") != std::string::npos)
    fail("'data' must be a digest that the server gave");
  return format("{}/{}.npz", std::getenv(state_variable), digest);
}

}  // namespace triode::server
