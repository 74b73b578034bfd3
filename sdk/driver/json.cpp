#include "json.hpp"

#include <triode/support/source_line.hpp>

namespace triode::driver {
namespace {

Json remark(const Span& where, const std::string& message) {
  return {{"message", message},
          {"location", to_json(where)},
          {"source", where ? Json(std::string(source_line(where))) : Json()}};
}

}  // namespace

Json to_json(const Span& span) {
  if (!span) return nullptr;
  return {{"file", span.file->name},
          {"line", span.line},
          {"column", span.column},
          {"length", span.length}};
}

Json to_json(const Diagnostic& diagnostic) {
  Json remarks = Json::array({remark(diagnostic.where, diagnostic.message)});
  for (const Remark& note : diagnostic.notes) remarks.push_back(remark(note.where, note.message));
  return remarks;
}

Json to_json(const Candidate& match) {
  const Verdict& verdict = match.verdict;
  return {{"transformation", match.step.transformation},
          {"place", match.step.place},
          {"with", match.step.partners},
          {"step", to_string(match.step)},
          {"location", to_json(match.span)},
          {"legal", !verdict.refused()},
          {"departure", match.departure ? Json(match.departure->message) : Json()},
          {"reason", verdict.refused() ? Json(verdict.reason().message) : Json()},
          {"remarks", verdict.refused() ? to_json(verdict.reason()) : Json::array()}};
}

}  // namespace triode::driver
