// The compression of .sdfgz files.

#pragma once

#include <string>

namespace triode::sdfg {

inline bool is_gzip(const std::string& bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Refuses more than 256 MiB. `path` is for messages.
std::string gunzip(const std::string& bytes, const std::string& path);
std::string gzip(const std::string& bytes);

}  // namespace triode::sdfg
