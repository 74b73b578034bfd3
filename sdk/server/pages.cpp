// The workbench's files.

#include <filesystem>

#include <triode/support/files.hpp>

#include "command.hpp"
#include "server.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;

constexpr auto policy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; base-uri 'none'";

/// The link's token goes into a cookie, and so out of the address bar.
void front_door(const Exchange& exchange) {
  Fields headers{{"Location", "/webclient/index.html"}};
  const Guard& guard = exchange.server.guard;
  if (!guard.token.empty()) headers["Set-Cookie"] = guard.cookie();
  exchange.connection.reply(301, "text/plain", "", headers);
}

/// The path is compared with those of the files, and never opened.
void page(const Exchange& exchange) {
  static const Fields types{{".html", "text/html; charset=utf-8"},
                            {".js", "text/javascript"},
                            {".css", "text/css"},
                            {".svg", "image/svg+xml"}};
  const fs::path folder = driver::installed("share/triode/workbench");
  if (!fs::exists(folder / "index.html"))
    throw Refusal(404, "this Triode was built without Node, so it has no workbench");
  const std::string wanted = exchange.rest.empty() ? "index.html" : exchange.rest;
  for (const fs::path& file : fs::recursive_directory_iterator(folder))
    if (file.lexically_relative(folder).string() == wanted && types.contains(file.extension()))
      return exchange.connection.reply(200, types.at(file.extension()), read_file(file),
                                       {{"Content-Security-Policy", policy}});
  throw Refusal(404, format("the workbench has no file '{}'", wanted));
}

}  // namespace

std::vector<Route> page_routes() {
  return {{"GET", "/", front_door}, {"GET", "/webclient/*", page}};
}

}  // namespace triode::server
