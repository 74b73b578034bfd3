// HTTP/1.1 on blocking sockets, with one exchange on each connection.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace triode::server {

using Fields = std::map<std::string, std::string>;

/// Ends an exchange with this status.
struct Refusal : std::runtime_error {
  Refusal(int code, const std::string& reason) : runtime_error(reason), status(code) {}
  int status;
};

struct Request {
  std::string method;
  std::string path;  ///< Decoded.
  std::string query;
  Fields headers;  ///< By their names in lower case.

  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

class Connection {
 public:
  explicit Connection(int socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Both throw Refusal. The body is apart, so that a stranger's is never read.
  Request read_head(std::uint64_t most_body_bytes);
  std::string read_body();

  void reply(int status, const std::string& type, std::string_view body, Fields headers = {});
  /// Starts a reply that lasts until the connection closes.
  void begin(int status, const std::string& type, Fields headers = {});
  /// Whether the other end is still there.
  bool send(std::string_view text);
  bool has_replied() const { return replied_; }

 private:
  struct Reader;
  int socket_;
  std::unique_ptr<Reader> reader_;
  bool replied_ = false;
};

class Listener {
 public:
  /// Throws Error. Port 0 means any that is free.
  Listener(const std::string& host, int port);

  int port() const { return port_; }
  /// Serves each connection on a thread of its own.
  [[noreturn]] void run(const std::function<void(Connection&)>& serve) const;

 private:
  int socket_ = -1;
  int port_ = 0;
};

/// Whether every address that the name has is this machine's own.
bool is_loopback(const std::string& host);
/// "host:port", with brackets around an IPv6 address.
std::string authority(const std::string& host, int port);

/// Gives `hear` the reply's status and its body, as that comes. Throws Error if there is none.
void post(const std::string& host, int port, const std::string& path, const Fields& headers,
          const std::string& body, const std::function<void(int, std::string_view)>& hear);

}  // namespace triode::server
