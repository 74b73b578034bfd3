// What the server keeps: runs, their output, settings, and the workbench's documents.

#pragma once

#include <mutex>

#include "document.hpp"

struct sqlite3;

namespace triode::server {

/// Any thread may use it. One server has it at a time.
class Database {
 public:
  static constexpr int version = 1;

  /// Null if another server has the folder. Throws Error.
  static std::unique_ptr<Database> open(const std::string& folder);
  ~Database();

  /// As times are stored.
  static double now();

  /// Takes strings, numbers and nulls for each `?`. Each row is an object, by the columns' names.
  Json query(const char* sql, const std::vector<Json>& values = {});

 private:
  Database() = default;

  std::mutex mutex_;
  std::string path_;
  sqlite3* handle_ = nullptr;
};

}  // namespace triode::server
