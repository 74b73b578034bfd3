#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <filesystem>
#include <map>
#include <thread>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>
#include <triode/support/process.hpp>
#include <triode/support/settings.hpp>

namespace {

using namespace triode;
using namespace std::chrono_literals;
using Catch::Contains;
using Strings = std::vector<std::string>;
namespace fs = std::filesystem;

/// A fresh working directory and home, with no settings. Everything is restored afterwards.
class Sandbox {
 public:
  Sandbox() {
    fs::current_path(root);
    set("HOME", root.c_str());
    for (const char* name :
         {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TRIODE_CONFIG", "TRIODE_CACHE_DIR",
          "TRIODE_DATA_DIR", "TRIODE_THREADS", "TRIODE_PLUGIN_PATH", "TRIODE_COMPILER",
          "TRIODE_LOG", "TRIODE_CACHE_LIMIT_MB"})
      set(name, nullptr);
  }

  ~Sandbox() {
    fs::current_path(previous_);
    for (const auto& [name, value] : saved_) assign(name.c_str(), value ? value->c_str() : nullptr);
  }

  void set(const char* name, const char* value) {
    const char* const old = std::getenv(name);
    saved_.try_emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    assign(name, value);
  }

  static Settings load(std::string_view json) {
    fs::create_directories(".config/triode");
    write_file(".config/triode/settings.json", json);
    return Settings::load();
  }

  /// What `action` writes to standard error.
  static std::string logged(const std::function<void()>& action) {
    const int original = dup(STDERR_FILENO);
    const int file = open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDERR_FILENO);
    action();
    dup2(original, STDERR_FILENO);
    close(file);
    close(original);
    return read_file("log");
  }

  const TemporaryFolder folder;
  const std::string root = fs::canonical(folder.path());

 private:
  static void assign(const char* name, const char* value) {
    value ? setenv(name, value, 1) : unsetenv(name);
  }

  fs::path previous_ = fs::current_path();
  std::map<std::string, std::optional<std::string>> saved_;
};

int mode_of(const std::string& path) { return static_cast<int>(fs::status(path).permissions()); }

auto count_files(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

Digest key(std::string_view name) { return Digest().add(name); }

ProcessResult shell(const std::string& script) { return run_process({"sh", "-c", script}); }

}  // namespace

// Text and diagnostics

TEST_CASE("format fills holes in order and never rescans a value", "[text]") {
  CHECK(format("{} + {} = {}", 1, 'x', "y") == "1 + x = y");
  CHECK(format("{} {} {}", "{}", 2) == "{} 2 {}");
  CHECK(join(std::vector{1, 2, 3}) == "1, 2, 3");
  CHECK(join(Strings{"", "a"}, "/") == "/a");
}

TEST_CASE("quote escapes so that a following digit is not absorbed", "[text]") {
  CHECK(quote("a\"b\\\n\t1") == R"("a\"b\\\n\0111")");
}

TEST_CASE("suggestion offers only a near miss", "[text]") {
  const Strings names{"MapTiling", "MapFusion", "x"};
  CHECK(suggestion("maptilling", names) == "; did you mean 'MapTiling'?");
  CHECK(suggestion("Vectorize", names).empty());
  CHECK(suggestion("y", names).empty());
}

TEST_CASE("a diagnostic shows its line, caret and notes", "[diagnostic]") {
  const auto file = std::make_shared<SourceFile>(SourceFile{"f.py", "a = 1\n\té = bad + 2\n", 10});
  Diagnostic diagnostic{{file, 11, 7, 3}, "unknown name"};
  diagnostic.note({file, 10, 1, 1}, "did you mean '{}'?", "a").note({}, "nothing ran");
  CHECK(diagnostic.render() ==
        "f.py:11:7: error: unknown name\n"
        "   11 | \té = bad + 2\n"
        "      | \t    ^~~\n"
        "f.py:10:1: note: did you mean 'a'?\n"
        "   10 | a = 1\n"
        "      | ^\n"
        "note: nothing ran");
  CHECK(Diagnostic{{file, 99, 1, 1}, "far"}.render("warning") == "f.py:99:1: warning: far");
}

TEST_CASE("an error is headed by the exception that the program raised", "[diagnostic]") {
  CHECK_THROWS_WITH(fail("no {}", "way"), "error: no way");
  CHECK(std::string(Error("IndexError", {{}, "too far"}).what()) == "IndexError: too far");
}

TEST_CASE_METHOD(Sandbox, "the log holds what reaches its level", "[log]") {
  const std::string text = logged([] {
    log::set_level("info");
    log::at(log::Level::debug, "hidden");
    log::at(log::Level::info, "{} {}", 1, "{shown}");
    log::set_level("off");
    log::at(log::Level::warn, "hidden");
    log::set_level("warn");
  });
  CHECK(text == "triode: info: 1 {shown}\n");
  CHECK_THROWS_WITH(log::set_level("loud"), Contains("debug, info, warn, off"));
}

// Files

TEST_CASE_METHOD(Sandbox, "source text loses its BOM and carriage returns", "[files]") {
  write_file("a.py", "\xef\xbb\xbfx\r\ny\rz\r\n\n");
  CHECK(read_source("a.py")->text == "x\ny\nz\n\n");
  write_file("a.py", "\xff\xfex");
  CHECK_THROWS_WITH(read_source("a.py"), Contains("UTF-16"));
}

TEST_CASE_METHOD(Sandbox, "file errors name the path and the cause", "[files]") {
  CHECK_THROWS_WITH(read_file("absent"), Contains("'absent': No such file"));
  CHECK_THROWS_WITH(read_file("."), Contains("Is a directory"));
  CHECK_THROWS_WITH(write_file("absent/a", ""), Contains("'absent/a': No such file"));
  CHECK_THROWS_WITH(write_file(".", ""), Contains("Is a directory"));
  fs::create_symlink("loop", "loop");
  CHECK_THROWS_WITH(write_file("loop", ""), Contains("symbolic links"));
}

TEST_CASE_METHOD(Sandbox, "a failed replacement leaves no trace", "[files]") {
  write_file("a", "old");
  const auto give_up = [](const std::string& draft) {
    write_file(draft, "half");
    fail("gave up");
  };
  CHECK_THROWS_WITH(replace_file("a", give_up), "error: gave up");
  CHECK(read_file("a") == "old");
  CHECK(count_files(".") == 1);
}

TEST_CASE_METHOD(Sandbox, "replacing keeps links and permissions", "[files]") {
  fs::create_directory("sub");
  fs::create_symlink("../real", "sub/link");
  write_file("sub/link", "first");
  chmod("real", 0750);
  write_file("sub/link", "second");
  CHECK(fs::is_symlink("sub/link"));
  CHECK(read_file("real") == "second");
  CHECK(mode_of("real") == 0750);
}

TEST_CASE_METHOD(Sandbox, "streams are written to, not replaced", "[files]") {
  CHECK(logged([] {
          write_file("/dev/stderr", "one ");
          write_file("/dev/fd/2", "two");
        }) == "one two");

  mkfifo("pipe", 0600);
  std::string received;
  std::jthread reader([&] { received = read_file("pipe"); });
  write_file("pipe", "through");
  reader.join();
  CHECK(received == "through");
  CHECK(fs::is_fifo("pipe"));
}

TEST_CASE("a temporary folder is private and goes with its contents", "[files]") {
  std::string path;
  {
    const TemporaryFolder folder;
    path = folder.path();
    write_file(path + "/a", "x");
    CHECK(mode_of(path) == 0700);
  }
  CHECK_FALSE(fs::exists(path));
}

// Processes

TEST_CASE("a process gives its status and both outputs", "[process]") {
  const ProcessResult result = shell("cat; echo out; echo err >&2; exit 3");
  CHECK(result.status == 3);
  CHECK(result.output == "out\nerr\n");
  CHECK(shell("kill -KILL $$").status == 128 + SIGKILL);
  CHECK(shell("head -c 1000000 /dev/zero").output.size() == 1000000);
  CHECK(run_process({"printf", "%s", "$HOME; *"}).output == "$HOME; *");
}

TEST_CASE_METHOD(Sandbox, "only an executable file is a program", "[process]") {
  fs::create_directories("first/tool");
  fs::create_directory("second");
  write_file("second/tool", "#!/bin/sh\n");
  set("PATH", "first:second");
  CHECK_FALSE(find_program("tool"));
  CHECK_THROWS_WITH(run_process({"tool"}), Contains("'tool': it is not on PATH"));
  CHECK_THROWS_WITH(run_process({"second/tool"}), Contains("Permission denied"));
  CHECK_THROWS_AS(run_process({}), Error);
  chmod("second/tool", 0700);
  CHECK(find_program("tool") == "second/tool");
}

TEST_CASE_METHOD(Sandbox, "a process is not awaited beyond its own end", "[process]") {
  mkfifo("gate", 0600);
  CHECK(shell("cat gate & echo done").output == "done\n");
  write_file("gate", "");
}

TEST_CASE("threads run processes without mixing them up", "[process]") {
  Strings outputs(8);
  {
    std::vector<std::jthread> threads;
    for (int k = 0; k < 8; ++k)
      threads.emplace_back([&outputs, k] { outputs[k] = shell(format("printf {}", k)).output; });
  }
  CHECK(join(outputs, "") == "01234567");
}

// Settings

TEST_CASE_METHOD(Sandbox, "default folders follow XDG", "[settings]") {
  set("XDG_DATA_HOME", "/data");
  set("XDG_CACHE_HOME", "relative");
  CHECK(Settings::file() == root + "/.config/triode/settings.json");
  CHECK(Settings::load().cache_dir == root + "/.cache/triode");
  CHECK(Settings::load().data_dir == "/data/triode");

  set("HOME", (root + "/absent").c_str());
  CHECK_THAT(Settings::load().cache_dir, Contains("/triode-cache-"));

  set("HOME", nullptr);
  set("TRIODE_CONFIG", "absent.json");
  CHECK(Settings::file() == root + "/absent.json");
  CHECK(Settings::load().cache_dir.starts_with('/'));
}

TEST_CASE_METHOD(Sandbox, "variables override the file", "[settings]") {
  const Settings saved = load(
      "\xef\xbb\xbf"
      R"({"version": 1, "threads": 3, "cache_dir": "~/c",
      "plugin_path": ["mine"], "compiler": "g++", "cache_limit_mb": 5, "log_level": "info"})");
  CHECK(saved.threads == 3);
  CHECK(saved.cache_dir == root + "/c");
  CHECK(saved.plugin_path == Strings{root + "/.config/triode/mine"});
  CHECK(saved.cache_limit_mb == 5);

  set("TRIODE_THREADS", "7");
  set("TRIODE_PLUGIN_PATH", ":/a::b:");
  set("TRIODE_DATA_DIR", "d");
  set("TRIODE_COMPILER", "");
  const Settings merged = Settings::load();
  CHECK(merged.threads == 7);
  CHECK(merged.plugin_path == Strings{"/a", root + "/b"});
  CHECK(merged.data_dir == root + "/d");
  CHECK(merged.compiler == "g++");
  CHECK(merged.log_level == "info");
}

TEST_CASE_METHOD(Sandbox, "unusable settings are refused with their origin", "[settings]") {
  CHECK_THROWS_WITH(load(R"({"thread": 1})"), Contains("did you mean 'threads'?"));
  CHECK_THROWS_WITH(load(R"({"threads": -1})"), Contains("settings.json: threads: expected"));
  CHECK_THROWS_WITH(load(R"({"threads": 1e999})"), Contains("beyond 1e308"));
  CHECK_THROWS_WITH(load(R"({"plugin_path": "a"})"), Contains("a list of folders"));
  CHECK_THROWS_WITH(load(R"({"a": 1, "version": 2})"), Contains("only version 1"));
  CHECK_THROWS_WITH(load("[]"), Contains("a JSON object"));
  CHECK_THROWS_WITH(load("{\n  oops}"), Contains("settings.json:2:3: error: invalid JSON"));
  CHECK_NOTHROW(load("\n"));

  set("TRIODE_THREADS", "4x");
  CHECK_THROWS_WITH(Settings::load(), Contains("TRIODE_THREADS") && Contains("not \"4x\""));
  set("TRIODE_LOG", "loud");
  CHECK_THROWS_WITH(Settings::load(), Contains("TRIODE_LOG: unknown log level 'loud'"));
}

// The cache

TEST_CASE("digests delimit and order their fields", "[cache]") {
  CHECK(key("ab").add("c").hex() != key("a").add("bc").hex());
  CHECK(key("a").add("b").hex() != key("b").add("a").hex());
  CHECK(key("a").hex() != key("a").add("").hex());
  CHECK(key("a").hex().size() == 32);
}

TEST_CASE_METHOD(Sandbox, "an entry starts with its artefact, in a private folder", "[cache]") {
  const Cache cache("deep/cache/", 1000);
  CHECK_FALSE(cache.find(key("a")));
  CHECK_FALSE(fs::exists("deep"));
  const std::string path = cache.store(key("a"), "artefact").value();
  CHECK(path == root + "/deep/cache/" + key("a").hex() + ".entry");
  CHECK(mode_of("deep/cache") == 0700);
  CHECK(read_file(path).starts_with("artefact\ntriode-cache 1 "));
  fs::current_path("deep");
  CHECK(cache.find(key("a")) == path);
}

TEST_CASE_METHOD(Sandbox, "a doubtful entry is absent until it is stored again", "[cache]") {
  const Cache cache("cache", 1000);
  const std::string path = cache.store(key("a"), "artefact").value();
  SECTION("truncated") { fs::resize_file(path, 3); }
  SECTION("altered") { write_file(path, "A" + read_file(path).substr(1)); }
  SECTION("another key's") { fs::rename(cache.store(key("b"), "artefact").value(), path); }
  SECTION("writable by others") { chmod(path.c_str(), 0666); }
  SECTION("a link") {
    fs::rename(path, "moved");
    fs::create_symlink("../moved", path);
  }
  CHECK_FALSE(cache.find(key("a")));
  cache.store(key("a"), "artefact");
  CHECK(cache.find(key("a")) == path);
}

TEST_CASE_METHOD(Sandbox, "an unusable folder costs only a warning", "[cache]") {
  const Cache cache("cache", 1000);
  cache.store(key("a"), "x");
  SECTION("writable by others") { chmod("cache", 0777); }
  SECTION("owned by another") {
    if (chown("cache", geteuid() + 1, -1) != 0) {
      WARN("skipped: only root can give a folder away");
      return;
    }
  }
  SECTION("a file") {
    fs::remove_all("cache");
    write_file("cache", "");
  }
  CHECK_FALSE(cache.find(key("a")));
  std::optional<std::string> stored;
  CHECK_THAT(logged([&] { stored = cache.store(key("a"), "x"); }), Contains("cannot cache in"));
  CHECK_FALSE(stored);
}

TEST_CASE_METHOD(Sandbox, "the least recently used entries are evicted", "[cache]") {
  const Cache cache("cache", 2500);
  const std::string artefact(1000, 'x');
  cache.store(key("a"), artefact);
  cache.store(key("b"), artefact);
  cache.find(key("a"));
  cache.store(key("c"), artefact);
  CHECK(cache.find(key("a")));
  CHECK_FALSE(cache.find(key("b")));

  const std::string oversized = cache.store(key("d"), std::string(9000, 'x')).value();
  CHECK(cache.usage().entries == 1);
  CHECK(cache.usage().bytes == fs::file_size(oversized));
}

TEST_CASE_METHOD(Sandbox, "cleaning spares live drafts and the user's files", "[cache]") {
  const Cache cache("cache", 0);
  cache.store(key("a"), "x");
  const std::string live = "cache/" + key("b").hex() + ".draft-123456";
  const std::string abandoned = "cache/" + key("c").hex() + ".draft-123456";
  for (const std::string& path : Strings{live, abandoned, "cache/diary.entry"})
    write_file(path, "x");
  fs::last_write_time(abandoned, fs::last_write_time(abandoned) - 2h);
  cache.store(key("d"), "x");
  CHECK_FALSE(fs::exists(abandoned));
  cache.clear();
  CHECK(cache.usage().entries == 0);
  CHECK(count_files("cache") == 2);
}

TEST_CASE_METHOD(Sandbox, "processes that share a cache never see half an entry", "[cache]") {
  const Cache cache("new/cache", 1 << 30);
  const std::string artefact(100'000, 'x');
  std::vector<pid_t> children;
  for (int k = 0; k < 4; ++k) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    for (int round = 0; round < 25; ++round)
      if (!cache.store(key("a"), artefact) || !cache.find(key("a"))) _exit(1);
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(count_files("new/cache") == 1);
}
