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

Json to_json(const Profile& profile) {
  const auto list = [](const auto& items, const auto& convert) {
    Json all = Json::array();
    for (const auto& item : items) all.push_back(convert(item));
    return all;
  };
  const auto maybe = [](const std::optional<double>& value) {
    return value ? Json(*value) : Json();
  };
  const auto line = [](const Profile::Line& one) -> Json {
    return {{"file", one.span.file->name},
            {"line", one.span.line},
            {"seconds", one.seconds},
            {"estimate", one.is_estimate}};
  };
  const auto entry = [&](const Profile::Entry& one) -> Json {
    return {{"place", one.place},
            {"label", one.label()},
            {"runs", one.runs},
            {"seconds", one.seconds},
            {"operations", maybe(one.operations)},
            {"bytes", maybe(one.bytes)},
            {"counts", one.counts}};
  };
  const auto rank = [](const Profile::Rank& one) -> Json {
    return {{"seconds", one.seconds}, {"communicating", one.communicating}};
  };
  return {{"calls", profile.calls},
          {"seconds", profile.seconds},
          {"fastest", profile.fastest},
          {"slowest", profile.slowest},
          {"lines", list(profile.lines(), line)},
          {"entries", list(profile.entries, entry)},
          {"ranks", list(profile.ranks, rank)},
          {"counters", profile.counters},
          {"note", profile.note}};
}

}  // namespace triode::driver
