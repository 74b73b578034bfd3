#include "python.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include <triode/support/diagnostic.hpp>

#include "command.hpp"

namespace triode::driver {
namespace {

std::vector<std::string> given_words;

}  // namespace

std::string prepare_python(const std::string& consequence) {
  const std::string own = installed("python");
  const char* chosen = std::getenv("TRIODE_PYTHON");
  const bool has_module = std::filesystem::exists(own + "/triode");
  if (chosen == nullptr && !has_module)
    fail("this Triode was built without Python, so {}", consequence);
  const char* path = std::getenv("PYTHONPATH");
  if (has_module)
    ::setenv("PYTHONPATH", (path != nullptr ? format("{}:{}", own, path) : own).c_str(), 1);
  return chosen != nullptr                        ? chosen
         : std::filesystem::exists(TRIODE_PYTHON) ? TRIODE_PYTHON
                                                  : "python3";
}

void remember_command(const std::vector<std::string>& words) { given_words = words; }

void restart_for_python_plugins(const Settings& settings) {
  const auto is_python = [](const std::string& path) { return path.ends_with(".py"); };
  if (std::ranges::none_of(settings.plugin_path, is_python) ||
      dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr)
    return;
  std::vector<std::string> paths;
  for (const std::string& path : settings.plugin_path) {
    if (!std::filesystem::exists(path)) fail("the plugin '{}' does not exist", path);
    paths.push_back(std::filesystem::absolute(path));
  }
  ::setenv("TRIODE_PLUGIN_PATH", join(paths, ":").c_str(), 1);
  Dl_info own{};
  dladdr(&given_words, &own);
  std::vector<std::string> command{prepare_python("it cannot load a plugin that is written in it"),
                                   "-u",
                                   "-P",
                                   "-m",
                                   "triode._command",
                                   own.dli_fname};
  command.insert(command.end(), given_words.begin(), given_words.end());
  become(command);
}

void become(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ::execvp(arguments.front(), arguments.data());
  fail("cannot run '{}': {}", command.front(), std::strerror(errno));
}

}  // namespace triode::driver
