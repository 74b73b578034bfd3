#include "database.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

namespace triode::server {
namespace {

// `task`, `options`, `result`, `value` and `body` hold JSON. Times are seconds since 1970.
constexpr auto tables = R"(
  BEGIN;
  CREATE TABLE runs(ticket INTEGER PRIMARY KEY AUTOINCREMENT, client TEXT NOT NULL,
    task TEXT NOT NULL, options TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
    audience TEXT NOT NULL, status INTEGER, result TEXT, queued REAL, started REAL, ended REAL);
  CREATE INDEX runs_by_state ON runs(state);
  CREATE INDEX runs_by_client ON runs(client);
  CREATE TABLE output(position INTEGER PRIMARY KEY, ticket INTEGER NOT NULL, text TEXT NOT NULL);
  CREATE INDEX output_by_ticket ON output(ticket);
  CREATE TABLE settings(client TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY(client, key));
  CREATE TABLE documents(client TEXT, name TEXT, body TEXT NOT NULL, saved REAL,
    PRIMARY KEY(client, name));
  PRAGMA user_version = 1;
  COMMIT;)";

void bind_value(sqlite3_stmt* statement, int number, const Json& value) {
  if (value.is_number_integer()) sqlite3_bind_int64(statement, number, value.get<std::int64_t>());
  if (value.is_number_float()) sqlite3_bind_double(statement, number, value.get<double>());
  if (const auto* text = value.get_ptr<const std::string*>())
    sqlite3_bind_text64(statement, number, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
}

Json column(sqlite3_stmt* statement, int number) {
  switch (sqlite3_column_type(statement, number)) {
    case SQLITE_NULL: return nullptr;
    case SQLITE_INTEGER: return sqlite3_column_int64(statement, number);
    case SQLITE_FLOAT: return sqlite3_column_double(statement, number);
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, number));
      return std::string(text, sqlite3_column_bytes(statement, number));
  }
}

}  // namespace

std::unique_ptr<Database> Database::open(const std::string& folder) {
  // The lock lasts until the process ends.
  const int lock = ::open((folder + "/lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (lock < 0) fail("cannot write in '{}': {}", folder, std::strerror(errno));
  if (::flock(lock, LOCK_EX | LOCK_NB) != 0) return ::close(lock), nullptr;

  std::unique_ptr<Database> database(new Database);
  const std::string& path = database->path_ = folder + "/server.sqlite";
  sqlite3_open(path.c_str(), &database->handle_);
  const Json found = database->query("PRAGMA user_version")[0]["user_version"];
  if (found > version)
    fail("'{}' has version {}, and this Triode reads only up to {}", path, dump(found), version);
  database->query("PRAGMA journal_mode = WAL");
  database->query("PRAGMA synchronous = NORMAL");
  if (found == 0 && sqlite3_exec(database->handle_, tables, nullptr, nullptr, nullptr) != SQLITE_OK)
    fail("'{}': {}", path, sqlite3_errmsg(database->handle_));
  return database;
}

Database::~Database() { sqlite3_close(handle_); }

double Database::now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Json Database::query(const char* sql, const std::vector<Json>& values) {
  const std::lock_guard lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  int status = sqlite3_prepare_v2(handle_, sql, -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement,
                                                                         sqlite3_finalize);
  Json rows = Json::array();
  if (status == SQLITE_OK) {
    for (int k = 0; k < std::ssize(values); ++k) bind_value(statement, k + 1, values[k]);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      Json& row = rows.emplace_back();
      for (int k = 0; k < sqlite3_column_count(statement); ++k)
        row[sqlite3_column_name(statement, k)] = column(statement, k);
    }
  }
  if (status != SQLITE_DONE) throw std::runtime_error(path_ + ": " + sqlite3_errmsg(handle_));
  return rows;
}

}  // namespace triode::server
