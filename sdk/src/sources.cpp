#include "sources.hpp"

#include <filesystem>

#include <triode/support/files.hpp>

namespace triode::detail {
namespace {

using Source = std::shared_ptr<const SourceFile>;

/// The line is compared too, because a host may hand over one file in several pieces.
Source in_program(const Span& wanted, const Program& program) {
  Source found;
  walk(program.body, [&](const Op& op) {
    const Span& span = op.span();
    if (span && span.line == wanted.line && span.file->name == wanted.file->name &&
        !span.file->text.empty())
      found = span.file;
  });
  return found;
}

Source on_disk(const std::string& name) {
  // Reading a pipe or a terminal would block.
  if (std::error_code error; !std::filesystem::is_regular_file(name, error)) return nullptr;
  try {
    return read_source(name);
  } catch (const Error&) {
    return nullptr;
  }
}

void attach(Span& span, const Program& program) {
  if (!span || !span.file->text.empty()) return;
  Source source = in_program(span, program);
  if (!source) source = on_disk(span.file->name);
  if (source) span.file = std::move(source);
}

}  // namespace

Error with_source_text(const Error& error, const Program& program) {
  Diagnostic diagnostic = error.diagnostic();
  attach(diagnostic.where, program);
  for (Remark& note : diagnostic.notes) attach(note.where, program);
  return {error.exception(), std::move(diagnostic)};
}

}  // namespace triode::detail
