// The limits that Linux's control groups put on this process, in version 1 or 2.
//
// A group is bound by the limits of those above it too. A container may see just its own subtree,
// mounted where the whole hierarchy would be.

#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace triode::runtime {

class ControlGroups {
 public:
  /// `root` is put before every path that is read.
  explicit ControlGroups(std::string root = "") : root_(std::move(root)) {}

  /// In processors' worth of time; infinite if there is no limit.
  double processors() const {
    double least = INFINITY;
    for (const std::filesystem::path& group : folders("cpu")) {
      least = std::min(least, number_in(group / "cpu.max") / number_in(group / "cpu.max", 1, 1));
      least = std::min(least, number_in(group / "cpu.cfs_quota_us") /
                                  number_in(group / "cpu.cfs_period_us", 0, 1));
    }
    return least;
  }

  /// In bytes; infinite if there is no limit.
  double memory() const {
    double least = INFINITY;
    for (const std::filesystem::path& group : folders("memory"))
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"})
        least = std::min(least, number_in(group / file));
    return least;
  }

 private:
  static std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
  }

  static bool lists(const std::string& list, const std::string& item) {
    return std::ranges::count(split(list, ','), item) > 0;
  }

  /// "No limit" is spelt "max" or -1.
  static double number_in(const std::filesystem::path& file, int position = 0,
                          double otherwise = INFINITY) {
    std::ifstream stream(file);
    std::string word;
    while (position-- >= 0 && (word.clear(), stream >> word)) continue;
    const double number = std::atof(word.c_str());
    return number > 0 ? number : otherwise;
  }

  /// Where the process lies in the hierarchy that has this controller. Version 2's is called "".
  std::string own_group(const std::string& controller) const {
    std::ifstream groups(root_ + "/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
      const std::size_t first = line.find(':'), second = line.find(':', first + 1);
      const std::string controllers = line.substr(first + 1, second - first - 1);
      if (controllers == controller || lists(controllers, controller))
        return line.substr(second + 1);
    }
    return "/";
  }

  /// Of the process's group, and of each one above it that can be seen.
  std::vector<std::filesystem::path> folders(const std::string& controller) const {
    std::vector<std::filesystem::path> found;
    std::ifstream mounts(root_ + "/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
      if (line.find(" - cgroup") == std::string::npos) continue;
      // The fourth and fifth fields are the subtree and where it is. The last are the type of file
      // system, its source and its options.
      const std::vector<std::string> fields = split(line, ' ');
      const bool unified = fields[fields.size() - 3] == "cgroup2";
      if (!unified && !lists(fields.back(), controller)) continue;
      const auto below = std::filesystem::path(own_group(unified ? "" : controller))
                             .lexically_relative(fields.at(3));
      found.emplace_back(root_ + fields.at(4));
      for (const std::filesystem::path& part : below) {
        if (part == "..") break;
        found.push_back(found.back() / part);
      }
    }
    return found;
  }

  std::string root_;
};

}  // namespace triode::runtime
