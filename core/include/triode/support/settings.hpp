// Settings: defaults, then the user's file, then TRIODE_* variables. A caller's flags go last.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace triode {

struct Settings {
  std::string cache_dir;
  std::string data_dir;                  ///< Its `plugins` folder is searched.
  std::vector<std::string> plugin_path;  ///< Searched first, in order.
  std::string compiler = "c++";          ///< The host compiler: a name on PATH, or a path.
  std::string log_level = "warn";
  std::uint64_t cache_limit_mb = 1024;
  int threads = 0;  ///< 0 means every core that the process may use.

  /// How jobs are started. Each command is split into words before its ${names} are filled in.
  struct Execution {
    std::string host = "localhost";
    std::string workdir = "/tmp";  ///< On the remote machine.
    std::string execcmd =
        "ssh -o ServerAliveInterval=2 -o ServerAliveCountMax=3 ${host} ${command}";
    /// If one is empty, files go that way through `execcmd`.
    std::string copycmd_l2r{};
    std::string copycmd_r2l{};
    std::string mpiexec = "mpirun -n ${num_procs} ${command}";
    int num_procs = 4;
    int repetitions = 1;  ///< Of a remote run.
  } execution{};

  /// Throws Error, naming the file or variable, when a value is unusable.
  static Settings load();

  /// Where load() looks for the user's file.
  static std::string file();
};

}  // namespace triode
