// Who may speak to the server. Whoever may can run code as its user.

#pragma once

#include <vector>

#include "http.hpp"

namespace triode::server {

struct Guard {
  /// Empty if none is wanted.
  std::string token;
  /// Names for this machine, beside the loopback ones.
  std::vector<std::string> hosts;
  int port;

  /// Throws Refusal for a foreign Host, which is how a page that rebinds its name would come; for
  /// a foreign Origin; and without the token.
  void check(const Request& request) const;

  /// What hands the token to a browser that has shown it in a link.
  std::string cookie() const;
};

/// The one that the file holds. If there is none, it is made, for the user alone to read.
std::string stored_token(const std::string& path);

}  // namespace triode::server
