#include "sources.hpp"

#include <filesystem>

#include <triode/support/files.hpp>

namespace triode::detail {
namespace {

using Source = std::shared_ptr<const SourceFile>;

Source on_disk(const std::string& name) {
  // Reading a pipe or a terminal would block.
  if (std::error_code error; !std::filesystem::is_regular_file(name, error)) return nullptr;
  try {
    return read_source(name);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

/// The line is compared too, because a host may hand over one file in several pieces.
Source Sources::find(const Span& span) {
  if (!held_) {
    held_.emplace();
    walk(program_, [&](const Op& op) {
      if (const Span& own = op.span(); own && !own.file->text.empty())
        held_->try_emplace({own.file->name, own.line}, own.file);
    });
  }
  if (const auto held = held_->find({span.file->name, span.line}); held != held_->end())
    return held->second;
  const auto [entry, added] = on_disk_.try_emplace(span.file->name);
  if (added) entry->second = on_disk(span.file->name);
  return entry->second;
}

void Sources::complete(Span& span) {
  if (!span || !span.file->text.empty()) return;
  if (Source source = find(span)) span.file = std::move(source);
}

void Sources::complete(Diagnostic& diagnostic) {
  complete(diagnostic.where);
  for (Remark& note : diagnostic.notes) complete(note.where);
}

void Sources::complete(Candidate& candidate) {
  complete(candidate.span);
  if (!candidate.verdict.refused()) return;
  Diagnostic reason = candidate.verdict.reason();
  complete(reason);
  candidate.verdict = Verdict(std::move(reason));
}

Error with_source_text(const Error& error, const Program& program) {
  Diagnostic diagnostic = error.diagnostic();
  Sources(program).complete(diagnostic);
  return {error.exception(), std::move(diagnostic)};
}

}  // namespace triode::detail
