#include "guard.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include <triode/support/files.hpp>

namespace triode::server {
namespace {

constexpr std::size_t token_digits = 48;

/// Its time does not depend on where they differ.
bool is_same(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() != secret.size();
  for (std::size_t k = 0; k < given.size(); ++k) difference |= given[k] ^ secret[k % secret.size()];
  return difference == 0;
}

/// What follows `name` in a list of cookies or parameters.
std::string value_after(const std::string& name, const std::string& list) {
  const std::size_t start = list.find(name);
  if (start == std::string::npos) return "";
  const std::string rest = list.substr(start + name.size());
  return rest.substr(0, rest.find_first_of(";&"));
}

/// The port is not compared, since a tunnel may have another.
std::string name_in(const std::string& host) {
  const bool is_six = host.starts_with('[');
  const std::size_t end = host.find(is_six ? ']' : ':');
  const std::string port = end == std::string::npos ? "" : host.substr(end + 1);
  if (port.find_first_not_of(":0123456789") != std::string::npos) return "";
  return is_six ? host.substr(1, end - 1) : host.substr(0, end);
}

}  // namespace

void Guard::check(const Request& request) const {
  const std::string host = request.header("host");
  const std::string name = name_in(host);
  if (name != "localhost" && name != "127.0.0.1" && name != "::1" &&
      std::ranges::count(hosts, name) == 0)
    throw Refusal(403, format("the Host '{}' is not this server's; see --allow-host", host));
  const std::string origin = request.header("origin");
  if (!origin.empty() && origin != "http://" + host && origin != "https://" + host)
    throw Refusal(403, format("a page from '{}' may not use this server", origin));
  if (token.empty()) return;
  for (const std::string& given :
       {value_after("Bearer ", request.header("authorization")),
        value_after(format("triode_{}=", port), request.header("cookie")),
        value_after("token=", request.query)})
    if (is_same(given, token)) return;
  throw Refusal(401,
                "this server wants its token: open the link that it printed, or send "
                "'Authorization: Bearer TOKEN'");
}

std::string Guard::cookie() const {
  return format("triode_{}={}; Path=/; HttpOnly; SameSite=Strict", port, token);
}

std::string stored_token(const std::string& path) {
  if (!std::filesystem::exists(path)) {
    std::random_device source;
    std::string digits;
    while (digits.size() < token_digits) digits += "0123456789abcdef"[source() % 16];
    // Linked into place, so that two servers which start together agree.
    const std::string draft = format("{}.{}", path, ::getpid());
    write_file(draft, digits);
    ::chmod(draft.c_str(), 0600);
    std::error_code taken;
    std::filesystem::create_hard_link(draft, path, taken);
    std::filesystem::remove(draft);
  }
  const std::string text = read_file(path);
  std::string token = text.substr(0, text.find_first_of(" \r\n"));
  if (token.empty()) fail("'{}' holds no token; delete it, and a new one is made", path);
  return token;
}

}  // namespace triode::server
