// Only this file sees Boost.Beast, which is slow to compile.

#include "http.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>
#include <chrono>
#include <cstring>
#include <semaphore>
#include <thread>

#include <triode/support/diagnostic.hpp>

namespace triode::server {
namespace {

namespace http = boost::beast::http;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int most_connections = 512;
constexpr std::uint32_t most_head_bytes = 32 << 10;
constexpr auto time_for_head = 10s;
constexpr auto time_for_body = 120s;
constexpr auto time_to_linger = 2s;

void set_timeout(int socket, int option, std::chrono::seconds time) {
  const timeval limit{time.count(), 0};
  ::setsockopt(socket, SOL_SOCKET, option, &limit, sizeof limit);
}

void enable(int socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof on);
}

bool receive(int socket, std::string& pending) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = ::recv(socket, buffer.data(), buffer.size(), 0);
  if (count > 0) pending.append(buffer.data(), count);
  return count > 0;
}

bool send_all(int socket, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    if (count < 0) return false;
    text.remove_prefix(count);
  }
  return true;
}

/// Takes what it can off the front of `pending`. It gives need_more if that is nothing.
template <class Parser>
boost::beast::error_code feed(Parser& parser, std::string& pending) {
  boost::beast::error_code error;
  if (pending.empty()) return http::error::need_more;
  pending.erase(0, parser.put(boost::asio::buffer(pending), error));
  return error;
}

std::string decoded(std::string_view text) {
  std::string plain;
  for (std::size_t k = 0; k < text.size(); ++k) {
    unsigned char byte = text[k];
    if (byte == '%') {
      const std::string_view digits = text.substr(k + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.data() + 2)
        throw Refusal(400, "the path has a bad escape");
      k += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

std::string head(const std::string& first_line, const Fields& headers) {
  std::string text = first_line + "\r\nConnection: close\r\n";
  for (const auto& [name, value] : headers) text += format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

std::shared_ptr<addrinfo> resolve(const std::string& host, int port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), text_of(port).c_str(), &hints, &found))
    fail("cannot find the host '{}': {}", host, ::gai_strerror(error));
  return {found, ::freeaddrinfo};
}

/// A socket on the first address that `use` succeeds with.
int open_socket(const std::string& host, int port, const char* purpose,
                const std::function<bool(int, const addrinfo&)>& use) {
  const auto addresses = resolve(host, port);
  int cause = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (socket >= 0 && use(socket, *address)) return socket;
    cause = errno;
    ::close(socket);
  }
  fail("cannot {} {}: {}", purpose, authority(host, port), std::strerror(cause));
}

}  // namespace

struct Connection::Reader {
  http::request_parser<http::string_body> parser;
  std::string pending;
  std::uint64_t limit = 0;

  void read(int socket, std::chrono::seconds time, const std::function<bool()>& done) {
    set_timeout(socket, SO_RCVTIMEO, time);
    for (const auto deadline = Clock::now() + time; !done();) {
      const auto error = feed(parser, pending);
      if (error == http::error::body_limit)
        throw Refusal(413, format("a request may hold at most {} MiB", limit >> 20));
      if (error == http::error::header_limit) throw Refusal(431, "the headers are too long");
      if (error && error != http::error::need_more)
        throw Refusal(400, "this is not an HTTP request: " + error.message());
      if (error && (Clock::now() > deadline || !receive(socket, pending)))
        throw Refusal(408, "the request did not arrive whole");
    }
  }
};

Connection::Connection(int socket) : socket_(socket), reader_(std::make_unique<Reader>()) {
  enable(socket, IPPROTO_TCP, TCP_NODELAY);
  set_timeout(socket, SO_SNDTIMEO, time_for_body);
}

/// Closing with input unread would reset the connection, and the reply could be lost.
Connection::~Connection() {
  ::shutdown(socket_, SHUT_WR);
  set_timeout(socket_, SO_RCVTIMEO, time_to_linger);
  const auto deadline = Clock::now() + time_to_linger;
  for (std::string unread; Clock::now() < deadline && receive(socket_, unread);) unread.clear();
  ::close(socket_);
}

Request Connection::read_head(std::uint64_t most_body_bytes) {
  auto& parser = reader_->parser;
  parser.header_limit(most_head_bytes);
  parser.body_limit(reader_->limit = most_body_bytes);
  reader_->read(socket_, time_for_head, [&] { return parser.is_header_done(); });
  const std::string target(parser.get().target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request{std::string(parser.get().method_string()),
                  decoded(target.substr(0, mark)),
                  target.substr(std::min(mark + 1, target.size())),
                  {}};
  for (const auto& field : parser.get()) {
    std::string name(field.name_string());
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    std::string& value = request.headers[name];
    value += (value.empty() ? "" : "; ") + std::string(field.value());
  }
  return request;
}

std::string Connection::read_body() {
  auto& parser = reader_->parser;
  if (parser.get().count(http::field::expect) > 0) send("HTTP/1.1 100 Continue\r\n\r\n");
  reader_->read(socket_, time_for_body, [&] { return parser.is_done(); });
  return std::move(parser.get().body());
}

void Connection::begin(int status, const std::string& type, Fields headers) {
  headers.insert({{"Content-Type", type},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Referrer-Policy", "same-origin"},
                  {"Cache-Control", "no-store"}});
  const std::string reason(http::obsolete_reason(http::int_to_status(status)));
  replied_ = true;
  send(head(format("HTTP/1.1 {} {}", status, reason), headers));
}

void Connection::reply(int status, const std::string& type, std::string_view body, Fields headers) {
  headers["Content-Length"] = text_of(body.size());
  begin(status, type, std::move(headers));
  send(body);
}

bool Connection::send(std::string_view text) { return send_all(socket_, text); }

Listener::Listener(const std::string& host, int port) {
  socket_ = open_socket(host, port, "listen on", [](int socket, const addrinfo& address) {
    enable(socket, SOL_SOCKET, SO_REUSEADDR);
    return ::bind(socket, address.ai_addr, address.ai_addrlen) == 0 &&
           ::listen(socket, SOMAXCONN) == 0;
  });
  // The port lies at the same place in both families' addresses.
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  ::getsockname(socket_, reinterpret_cast<sockaddr*>(&bound), &size);
  port_ = ntohs(bound.sin6_port);
}

void Listener::run(const std::function<void(Connection&)>& serve) const {
  std::counting_semaphore<most_connections> places(most_connections);
  while (true) {
    const int socket = ::accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0) {
      // Descriptors may have run out, until some connection ends.
      std::this_thread::sleep_for(10ms);
      continue;
    }
    places.acquire();
    std::thread([&, socket] {
      serve(*std::make_unique<Connection>(socket));
      places.release();
    }).detach();
  }
}

bool is_loopback(const std::string& host) {
  const auto addresses = resolve(host, 0);
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    const auto* four = reinterpret_cast<const sockaddr_in*>(address->ai_addr);
    const auto* six = reinterpret_cast<const sockaddr_in6*>(address->ai_addr);
    if (address->ai_family == AF_INET ? ntohl(four->sin_addr.s_addr) >> 24 != IN_LOOPBACKNET
                                      : !IN6_IS_ADDR_LOOPBACK(&six->sin6_addr))
      return false;
  }
  return true;
}

std::string authority(const std::string& host, int port) {
  return format(host.find(':') == std::string::npos ? "{}:{}" : "[{}]:{}", host, port);
}

void post(const std::string& host, int port, const std::string& path, const Fields& headers,
          const std::string& body, const std::function<void(int, std::string_view)>& hear) {
  const int socket = open_socket(host, port, "reach", [](int opened, const addrinfo& address) {
    return ::connect(opened, address.ai_addr, address.ai_addrlen) == 0;
  });
  Connection connection(socket);
  Fields all = headers;
  all.insert({{"Host", authority(host, port)},
              {"Content-Type", "application/json"},
              {"Content-Length", text_of(body.size())}});
  connection.send(head(format("POST {} HTTP/1.1", path), all) + body);

  http::response_parser<http::string_body> parser;
  parser.body_limit(UINT64_MAX);
  for (std::string pending; !parser.is_done();) {
    auto error = feed(parser, pending);
    if (error == http::error::need_more && receive(socket, pending)) continue;
    if (error == http::error::need_more && parser.is_header_done()) parser.put_eof(error = {});
    if (error) fail("{} gave no whole reply", authority(host, port));
    hear(static_cast<int>(parser.get().result_int()), std::exchange(parser.get().body(), {}));
  }
}

}  // namespace triode::server
