#include "output_folder.hpp"

#include <sys/stat.h>

#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

namespace triode::driver {
namespace {

constexpr auto list_name = ".triode-results.json";
constexpr int list_version = 1;

}  // namespace

OutputFolder::OutputFolder(const std::string& path) : folder_(path), earlier_(listed()) {}

/// A list that is damaged names nothing, so nothing is removed.
Json OutputFolder::listed() const {
  const std::filesystem::path path = folder_ / list_name;
  if (std::error_code absent; !exists(path, absent)) return Json::object();
  Json list = Json::parse(read_file(path), nullptr, false);
  if (!list.is_object() || !list["files"].is_object()) return Json::object();
  if (list["version"] != list_version)
    fail("'{}': this Triode reads only version {} of the list", path.string(), list_version);
  return list["files"];
}

/// Null unless it is a plain file of this very folder.
Json OutputFolder::state_of(const std::string& file) const {
  struct stat status {};
  if (file.find('/') != std::string::npos || ::lstat((folder_ / file).c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode))
    return nullptr;
  return {{"bytes", status.st_size}, {"modified", {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}}};
}

void OutputFolder::record(const std::vector<std::string>& files) const {
  Json now = Json::object();
  for (const std::string& file : files) now[file] = state_of(file);
  for (const auto& old : earlier_.items())
    if (!now.contains(old.key()) && !old.value().is_null() && state_of(old.key()) == old.value())
      remove(folder_ / old.key());
  const Json list{{"version", list_version}, {"files", now}};
  write_file(folder_ / list_name, list.dump(-1, ' ', false, Json::error_handler_t::replace));

  for (const auto& entry : std::filesystem::directory_iterator(folder_))
    if (const std::string name = entry.path().filename();
        name.starts_with("__return") && !now.contains(name))
      log::at(log::Level::warn, "'{}' is not a result of this run", entry.path().string());
}

void OutputFolder::record_results(const NamedTensors& results) const {
  std::vector<std::string> files;
  for (const auto& [name, tensor] : results) files.push_back(name + ".npy");
  record(files);
}

void OutputFolder::adopt_results() const {
  const Json arrived = listed();
  std::vector<std::string> files;
  for (const auto& file : arrived.items()) files.push_back(file.key());
  record(files);
}

}  // namespace triode::driver
