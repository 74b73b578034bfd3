// From the bytes of a source file to its text.

#include <iconv.h>

#include <algorithm>

#include <triode/support/files.hpp>

namespace triode {
namespace {

std::string unify_line_ends(std::string_view text) {
  std::string unified;
  unified.reserve(text.size());
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') unified += c == '\r' ? '\n' : c;
    previous = c;
  }
  return unified;
}

/// The part of `text` that names its encoding by the rule of PEP 263; empty if there is none.
std::string_view declared_encoding(std::string_view text) {
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  for (int number = 1; number <= 2 && !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t\f\r"), line.size()));
    if (!line.empty() && !line.starts_with('#')) break;
    const std::size_t at = std::min(line.find("coding:"), line.find("coding="));
    if (at == std::string_view::npos) continue;
    line.remove_prefix(std::min(line.find_first_not_of(" \t", at + 7), line.size()));
    return {line.begin(), std::ranges::find_if_not(line, in_name)};
  }
  return {};
}

/// Python and Emacs spell some names otherwise than iconv does.
std::string iconv_name(std::string_view declared) {
  std::string name;
  for (const unsigned char c : declared)
    name += static_cast<char>(c == '_' ? '-' : std::tolower(c));
  for (const std::string_view suffix : {"-unix", "-dos", "-mac", "-sig"})
    if (name.ends_with(suffix)) name.erase(name.rfind('-'));
  if (name.starts_with("latin-")) name.erase(5, 1);
  return name == "utf8" ? "utf-8" : name == "mac-roman" ? "macintosh" : name;
}

bool declares_other_than_utf8(std::string_view declared) {
  return !declared.empty() && iconv_name(declared) != "utf-8";
}

std::string decode(std::string bytes, const std::string& encoding, const std::string& path) {
  iconv_t converter = ::iconv_open("utf-8", iconv_name(encoding).c_str());
  if (converter == reinterpret_cast<iconv_t>(-1))
    fail("cannot read '{}': it declares the unknown encoding '{}'", path, encoding);
  std::string text(4 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  if (unread > 0)
    fail("cannot read '{}': line {} is not in {}, which the file declares", path,
         std::count(bytes.data(), from, '\n') + 1, encoding);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string declared_utf8(std::string text) {
  const std::string_view declared = declared_encoding(text);
  if (declares_other_than_utf8(declared))
    text.replace(declared.data() - text.data(), declared.size(), "utf-8");
  return text;
}

std::shared_ptr<const SourceFile> read_source(const std::string& path) {
  std::string text = unify_line_ends(read_file(path));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("cannot read '{}': it is UTF-16; save it as UTF-8", path);
  if (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  } else if (const std::string name(declared_encoding(text)); declares_other_than_utf8(name)) {
    text = decode(std::move(text), name, path);
  }
  return std::make_shared<const SourceFile>(SourceFile{path, declared_utf8(std::move(text))});
}

}  // namespace triode
