#include <triode/support/diagnostic.hpp>

#include <algorithm>

#include <triode/support/source_line.hpp>

namespace triode {

std::string_view source_line(const Span& span) {
  std::string_view rest = span.file->text;
  if (span.line < span.file->first_line) return {};
  for (int line = span.file->first_line; line < span.line; ++line) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return rest.substr(0, rest.find_first_of("\r\n"));
}

namespace {

/// One marker per character rather than per byte, and tabs kept, so that it lines up.
std::string underline(std::string_view line, const Span& span) {
  const auto begin = static_cast<std::size_t>(std::max(span.column, 1) - 1);
  std::string marks;
  for (std::size_t k = 0; k < line.size() && k < begin + std::max(span.length, 1); ++k) {
    if ((line[k] & 0xc0) == 0x80) continue;
    if (k < begin) {
      marks += line[k] == '\t' ? '\t' : ' ';
    } else {
      marks += k == begin ? '^' : '~';
    }
  }
  return begin >= line.size() ? marks + '^' : marks;
}

std::string render_part(const Span& where, std::string_view severity, std::string_view message) {
  if (!where) return format("{}: {}", severity, message);
  std::string text = format("{}: {}: {}", where, severity, message);
  if (const std::string_view line = source_line(where); !line.empty()) {
    std::string number = std::to_string(where.line);
    number.insert(0, 5 - std::min<std::size_t>(number.size(), 5), ' ');
    text += format("\n{} | {}\n{} | {}", number, line, std::string(number.size(), ' '),
                   underline(line, where));
  }
  return text;
}

}  // namespace

std::string to_string(const Span& span) {
  return span ? format("{}:{}:{}", span.file->name, span.line, span.column) : "";
}

std::string Diagnostic::render(std::string_view severity) const {
  std::string text = render_part(where, severity, message);
  for (const Remark& remark : notes)
    text.append("\n").append(render_part(remark.where, "note", remark.message));
  return text;
}

Error::Error(std::string exception, Diagnostic diagnostic)
    : exception_(std::move(exception)),
      diagnostic_(std::move(diagnostic)),
      rendered_(diagnostic_.render(exception_.empty() ? "error" : exception_)) {}

}  // namespace triode
