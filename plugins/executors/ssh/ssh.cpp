// Runs a job on another machine, through the system's OpenSSH.
//
// One connection owns the remote folder and the job. This side sends it a byte every second, and
// when those stop, for whatever reason, the far side ends the job and removes the folder.

#include <sys/utsname.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <future>
#include <random>
#include <utility>

#include <triode/support/files.hpp>

#include "payload.hpp"

namespace triode::executors {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Takes a mark for its reports, the working folder, the machine's kind, and the job's command.
constexpr auto supervisor = R"sh(
mark=$1 workdir=$2 machine=$3
shift 3
if [ "$(uname -m)" != "$machine" ]; then
  echo "this machine is $(uname -m), and Triode was built for $machine" >&2
  exit 1
fi
folder=$(mktemp -d -- "$workdir/triode.XXXXXX") && cd -- "$folder" || exit
folder=$PWD
trap 'cd /; rm -rf -- "$folder"' EXIT
trap '' HUP PIPE
alive() { beat=$(timeout 20 dd bs=1 count=1 2>/dev/null); [ -n "$beat" ]; }
printf '%s%s\n' "$mark" "$folder"
while alive && [ "$beat" != g ]; do :; done
[ "$beat" = g ] || exit
setsid sh -c '
  mark=$1
  shift
  known=$(PATH=$PATH:/sbin ldconfig -p)
  if tar -xmf job.tar --no-same-owner && rm job.tar; then
    for file in spare/*; do case $known in *"	${file#spare/} ("*) rm "$file" ;; esac; done
    export TMPDIR="$PWD" TRIODE_CACHE_DIR="$PWD/cache"
    LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}spare "$@" && tar -cf out.tar out
  else
    false
  fi
  printf "%s%s\n" "$mark" $?' sh "$mark" "$@" </dev/null &
job=$!
while alive; do :; done
for signal in TERM 0 0 0 0 0 0 0 0 0 0 0 0 0 0 KILL; do
  kill -$signal -$job 2>/dev/null || break
  sleep 0.2
done
)sh";

std::string for_shell(const std::string& word) {
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

class Remote {
 public:
  Remote(const Job& job, const Settings& settings, std::stop_token stop)
      : job_(job),
        settings_(settings),
        how_(settings.execution),
        host_(job.host.empty() ? how_.host : job.host),
        stop_(std::move(stop)) {
    if (host_.starts_with('-')) fail("'{}' is not the name of a host", host_);
  }
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote() { finished_ = true; }

  int run() {
    const TemporaryFolder work;
    const Payload payload = pack(job_, settings_, work.path() + "/job", work.path() + "/job.tar");
    connect(payload.arguments);
    const std::optional<std::string> folder = report("cannot start a job on");
    if (!folder || !copy(work.path() + "/job.tar", *folder + "/job.tar", true)) return cancelled;
    go_ = true;
    const std::optional<std::string> status = report("lost the connection to");
    if (status != "0") return status ? std::stoi(*status) : cancelled;
    if (!copy(work.path() + "/out.tar", *folder + "/out.tar", false)) return cancelled;
    run_tar({"-xmf", work.path() + "/out.tar", "--no-same-owner", "-C", work.path()});
    for (std::size_t k = 0; k < payload.outputs.size(); ++k)
      for (const auto& made : fs::directory_iterator(format("{}/out/{}", work.path(), k)))
        fs::copy(made, payload.outputs[k],
                 fs::copy_options::recursive | fs::copy_options::skip_symlinks);
    return 0;
  }

 private:
  static constexpr int cancelled = 128 + SIGTERM;

  /// The remote user's shell splits the command again.
  Words through_ssh(const Words& command) const {
    return filled(how_.execcmd, {{"host", {host_}}, {"command", {join(command, " ", for_shell)}}});
  }

  void connect(const Words& arguments) {
    utsname here{};
    uname(&here);
    Words command{"sh",         "-c",  supervisor,
                  "sh",         mark_, how_.workdir,
                  here.machine, "env", "TRIODE_MPIEXEC=" + how_.mpiexec,
                  "bin/triode"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    connection_ =
        std::async(std::launch::async, converse, through_ssh(command),
                   Conversation{[this](int stream, std::string_view text) { hear(stream, text); },
                                [this] { return say(); }});
  }

  std::optional<std::string> say() {
    if (finished_ || stop_.stop_requested()) return std::nullopt;
    if (go_.exchange(false)) return "g";
    const auto now = std::chrono::steady_clock::now();
    return now - last_beat_ < 1s ? "" : (last_beat_ = now, ".");
  }

  /// Holds back only what may be the start of a report.
  void hear(int stream, std::string_view text) {
    if (stream != 1) return job_.output(stream, text);
    heard_ += text;
    while (!heard_.empty()) {
      const std::size_t length = std::min(heard_.size(), mark_.size());
      if (heard_.compare(0, length, mark_, 0, length) != 0) {
        const std::size_t end = heard_.find(mark_.front(), 1);
        job_.output(1, std::string_view(heard_).substr(0, end));
        heard_.erase(0, end);
        continue;
      }
      const std::size_t end = heard_.find('\n');
      if (end == std::string::npos) return;
      const std::lock_guard lock(mutex_);
      report_ = heard_.substr(length, end - length);
      heard_.erase(0, end + 1);
      reported_.notify_one();
    }
  }

  /// Nothing if the job has been cancelled.
  std::optional<std::string> report(const char* otherwise) {
    std::unique_lock lock(mutex_);
    while (!reported_.wait_for(lock, 50ms, [&] { return report_.has_value(); })) {
      if (connection_.wait_for(0s) != std::future_status::ready) continue;
      const int status = connection_.get();
      if (stop_.stop_requested()) return std::nullopt;
      fail("{} {}: the connection ended with status {}", otherwise, host_, status);
    }
    return std::exchange(report_, std::nullopt);
  }

  /// False if the job has been cancelled.
  bool copy(const std::string& local, const std::string& remote, bool up) const {
    const std::string& custom = up ? how_.copycmd_l2r : how_.copycmd_r2l;
    Conversation talk{
        job_.output,
        [&] { return stop_.stop_requested() ? std::nullopt : std::optional<std::string>(""); }};
    if (custom.empty()) (up ? talk.input : talk.output) = local;
    const Words command =
        custom.empty() ? through_ssh({"sh", "-c", up ? "cat >\"$0\"" : "cat <\"$0\"", remote})
                       : filled(custom, {{"host", {host_}},
                                         {"srcfile", {up ? local : remote}},
                                         {"dstfile", {up ? remote : local}}});
    const int status = converse(command, talk);
    if (stop_.stop_requested()) return false;
    if (status != 0)
      fail("cannot copy files {} {}: '{}' ended with status {}", up ? "to" : "from", host_,
           command.front(), status);
    return true;
  }

  const Job& job_;
  const Settings& settings_;
  const Settings::Execution& how_;
  std::string host_;
  std::stop_token stop_;
  std::string mark_ = format("\001triode{}:", std::random_device()());
  std::atomic<bool> go_ = false;
  std::atomic<bool> finished_ = false;
  std::chrono::steady_clock::time_point last_beat_;
  std::string heard_;
  std::mutex mutex_;
  std::condition_variable reported_;
  std::optional<std::string> report_;
  /// Last, so that it ends while the rest still stands.
  std::future<int> connection_;
};

struct Ssh final : Executor {
  static constexpr auto name = "ssh";
  static constexpr auto help = "Another machine, through OpenSSH";

  int run(const Job& job, const Settings& settings, std::stop_token stop) const override {
    return Remote(job, settings, std::move(stop)).run();
  }
};

TRIODE_PLUGIN(Ssh)

}  // namespace
}  // namespace triode::executors
