#include "json.hpp"

#include <triode/support/source_line.hpp>

namespace triode::driver {
namespace {

Json location(const Span& span) {
  if (!span) return nullptr;
  return {{"file", span.file->name}, {"line", span.line}, {"column", span.column}};
}

Json remark(const Span& where, const std::string& message) {
  return {{"message", message},
          {"location", location(where)},
          {"source", where ? Json(std::string(source_line(where))) : Json()}};
}

}  // namespace

Json to_json(const Candidate& match) {
  const Verdict& verdict = match.verdict;
  Json remarks = Json::array();
  if (verdict.refused()) {
    remarks.push_back(remark(verdict.reason().where, verdict.reason().message));
    for (const Remark& note : verdict.reason().notes)
      remarks.push_back(remark(note.where, note.message));
  }
  return {{"transformation", match.step.transformation},
          {"place", match.step.place},
          {"with", match.step.partners},
          {"step", to_string(match.step)},
          {"location", location(match.span)},
          {"legal", !verdict.refused()},
          {"reason", verdict.refused() ? Json(verdict.reason().message) : Json()},
          {"remarks", remarks}};
}

}  // namespace triode::driver
