#include "payload.hpp"

#include <sstream>

namespace triode::executors {
namespace {

namespace fs = std::filesystem;

void link(const fs::path& file, const fs::path& as) {
  fs::create_directories(as.parent_path());
  if (!fs::is_symlink(as)) fs::create_symlink(fs::absolute(file), as);
}

/// These must match the remote machine's loader and compiler.
bool is_system(const std::string& library) {
  for (const char* stem :
       {"libc.", "libm.", "libmvec.", "libdl.", "libpthread.", "librt.", "libgcc_s.", "libstdc++."})
    if (library.starts_with(stem)) return true;
  return false;
}

/// Our own binaries look in "lib". What those libraries need in turn is the remote machine's if it
/// has it, and otherwise comes from "spare".
void link_libraries(const Words& binaries, const fs::path& tree) {
  Words command{"ldd"};
  command.insert(command.end(), binaries.begin(), binaries.end());
  std::istringstream lines(run_process(command).output);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string::npos) continue;
    const std::string name = line.substr(1, arrow - 1);
    const std::string path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    if (is_system(name)) continue;
    link(path, tree / "lib" / name);
    if (!name.starts_with("libtriode")) link(path, tree / "spare" / name);
  }
}

}  // namespace

void run_tar(const Words& arguments) {
  Words command{"tar"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  if (const ProcessResult result = run_process(command); result.status != 0)
    fail("tar failed: {}", result.output);
}

Payload pack(const Job& job, const Settings& settings, const std::string& folder,
             const std::string& archive) {
  const fs::path tree = folder;
  Words binaries{driver_path()};
  link(driver_path(), tree / "bin/triode");
  const Registry registry(settings);
  for (const Manifest& plugin : registry.plugins()) {
    if (plugin.build_id.empty()) continue;
    link(plugin.path, tree / "lib/triode/plugins" / fs::path(plugin.path).filename());
    // MPI's library must be the one that the remote mpirun belongs to.
    if (plugin.name != "mpi") binaries.push_back(plugin.path);
  }
  link_libraries(binaries, tree);

  Payload payload;
  fs::create_directory(tree / "out");
  for (const Job::Word& word : job.arguments) {
    fs::path path = word.text;
    if (word.kind == Job::Word::Kind::input) {
      if (std::error_code absent; !fs::is_regular_file(path, absent))
        fail("cannot send '{}': it is not a file", word.text);
      path = fs::path("in") / text_of(payload.arguments.size()) / path.filename();
      link(word.text, tree / path);
    } else if (word.kind == Job::Word::Kind::output) {
      const fs::path own = fs::path("out") / text_of(payload.outputs.size());
      fs::create_directory(tree / own);
      path = own / (path.has_filename() ? "result" + path.extension().string() : "result/");
      payload.outputs.push_back(word.text);
    }
    payload.arguments.push_back(word.prefix + path.string());
  }
  run_tar({"-chf", archive, "-C", folder, "."});
  return payload;
}

}  // namespace triode::executors
