#include "given.hpp"

#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

#include "options.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;

/// The words of the import statements in a text. Some of them name modules.
std::set<std::string> imported_words(const std::string& text) {
  std::set<std::string> words;
  std::istringstream lines(text);
  bool is_continued = false;
  for (std::string line; std::getline(lines, line);) {
    const bool opens = line.find('(') != std::string::npos || line.ends_with('\\');
    const bool closes = line.find(')') != std::string::npos;
    std::ranges::replace_if(
        line, [](char c) { return std::strchr(".,;:()\\", c); }, ' ');
    const std::vector<std::string> own = driver::split_names(line);
    const bool imports = is_continued || std::ranges::count(own, "import") > 0;
    if (imports) words.insert(own.begin(), own.end());
    is_continued = imports && (is_continued || opens) && !closes && !own.empty();
  }
  return words;
}

/// A file under `root`, with the modules and packages there that it may import.
void gather(const fs::path& root, const fs::path& name, Json& files) {
  if (files.contains(name.string()) || !fs::is_regular_file(root / name)) return;
  const std::string text = files[name.string()] = read_source(root / name)->text;
  if (name.extension() != ".py") return;
  const std::set<std::string> words = imported_words(text);
  const auto look_in = [&](const fs::path& folder, const auto& self) -> void {
    if (!folder.empty()) gather(root, folder / "__init__.py", files);
    for (const std::string& word : words) {
      if (word.find('/') != std::string::npos) continue;
      gather(root, folder / (word + ".py"), files);
      if (const fs::path inner = root / folder / word; is_directory(inner) && !is_symlink(inner))
        self(folder / word, self);
    }
  };
  // A relative import may start in any package around the file.
  for (fs::path folder = name.parent_path();; folder = folder.parent_path()) {
    look_in(folder, look_in);
    if (folder.empty()) return;
  }
}

Json captured_in(const fs::path& folder) {
  for (const fs::path& file : fs::directory_iterator(folder))
    if (const std::string kind = extension_of(file); kind == "tir" || kind == "npz")
      fs::copy_file(file, given_file(file.stem(), kind), fs::copy_options::overwrite_existing);
  return parse_json(read_file(folder / "given.json"), "what Python has handed over");
}

}  // namespace

Json source_on_disk(const std::string& path) {
  const fs::path file = fs::absolute(path);
  if (extension_of(file) == "sdfgz") {
    const std::string name = file.stem().string() + ".tir";
    return {{"name", name}, {"files", {{name, print(Compiler().read(path))}}}};
  }
  Json files = Json::object();
  gather(file.parent_path(), file.filename(), files);
  if (files.empty()) files[file.filename().string()] = read_source(path)->text;
  return {{"name", file.filename()}, {"files", files}};
}

Json given_source(const driver::CommandLine& line) {
  if (const auto folder = line.get(captured_option)) return captured_in(*folder);
  if (line.operand.empty()) return nullptr;
  const ReadOptions reading = driver::read_options_from(line);
  Json source = source_on_disk(line.operand);
  source.update({{"entry", reading.entry}, {"arguments", ""}});
  if (!reading.grad.empty()) source["grad"] = join(reading.grad);
  for (const auto& [name, problem] : reading.spares)
    if (!problem.empty()) log::at(log::Level::warn, "{}; it is left out", problem);
  if (!reading.inputs.empty()) {
    const TemporaryFolder folder;
    write_npz(folder.path() + "/in.npz", reading.inputs);
    const std::string contents = read_file(folder.path() + "/in.npz");
    write_file(given_file(source["data"] = Digest().add(contents).hex(), "npz"), contents);
  }
  return {{"path", fs::weakly_canonical(fs::absolute(line.operand))}, {"source", source}};
}

std::string given_file(const std::string& digest, const std::string& extension) {
  if (digest.find_first_not_of("0123456789abcdef") != std::string::npos)
    fail("'data' and 'graph' must be digests that the server gave");
  return format("{}/{}.{}", std::getenv(state_variable), digest, extension);
}

}  // namespace triode::server
