#include "reader.hpp"

#include <cstring>

#include <triode/support/files.hpp>

#include "../dace/maps.hpp"
#include "frame.hpp"
#include "gzip.hpp"

namespace triode::sdfg {
namespace {

constexpr int most_nesting = 1000;

Json load(const std::string& path) {
  std::string bytes = read_file(path);
  if (is_gzip(bytes)) bytes = gunzip(bytes, path);
  const std::size_t start = bytes.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (start == std::string::npos || bytes[start] != '{')
    fail("'{}' is not JSON. If it is a pickle, which is never loaded, save it again from DaCe",
         path);
  // Python writes these, which JSON lacks.
  bool quoted = false;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (quoted && bytes[at] == '\\')
      ++at;
    else if (bytes[at] == '"')
      quoted = !quoted;
    else if (!quoted && (bytes[at] == 'I' || bytes[at] == 'N' || bytes[at] == '-'))
      for (const auto& [word, name] :
           {std::pair("-Infinity", "\"-inf\""), {"Infinity", "\"inf\""}, {"NaN", "\"nan\""}})
        if (std::string_view(bytes).substr(at).starts_with(word))
          bytes.replace(at, std::strlen(word), name), quoted = true;
  }
  const auto limit = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > most_nesting) fail("'{}' is nested more than {} deep", path, most_nesting);
    return true;
  };
  Json graph = Json::parse(bytes, limit);
  if (type_of(graph) != "SDFG") fail("'{}' does not hold an SDFG", path);
  return graph;
}

Region without_unread(const Region& region, const FlatSet<Container>& unread) {
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    if (op.as<Tasklet>() && unread.contains(op.as<Tasklet>()->target.container)) continue;
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions) inner = without_unread(inner, unread);
    ops.push_back(regions.empty() ? op : op.with_regions(std::move(regions)));
  }
  return region.with_ops(std::move(ops));
}

/// The positional arguments first.
std::vector<std::string> interface_of(const Json& graph) {
  const Json& arrays = attribute(graph, "_arrays");
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (arrays.contains(name) && attribute(arrays[name], "transient") != true &&
        std::ranges::count(names, name) == 0)
      names.push_back(name);
  };
  for (const Json& name : attribute(graph, "arg_names")) add(text(name));
  for (const auto& [name, described] : arrays.items()) add(name);
  return names;
}

void emit_program(Frame& frame, const ReadRequest& request) {
  const Json& graph = frame.graph;
  Builder& builder = frame.builder;
  frame.outermost = true;
  for (const auto& [name, value] : request.keywords)
    if (attribute(graph, "symbols").contains(name)) frame.value(name);
  // An old file may not declare the symbols of its shapes.
  for (const std::string& name : interface_of(graph))
    for (const char* key : {"shape", "strides"})
      for (const Json& extent : attribute(frame.descriptor(name), key))
        for (const std::string& used : names_in(Frame::expression(text(extent))))
          if (!frame.surroundings().look_up(used)) frame.parameter(used);

  std::vector<Container> results;
  std::vector<Container> aliased;
  for (const std::string& name : interface_of(graph)) {
    frame.reading.place = format("the argument '{}'", name);
    const Container array = frame.declare_argument(name);
    if (name.starts_with("__return")) {
      results.push_back(array);
    } else if (attribute(frame.descriptor(name), "may_alias") == true) {
      for (const Container& other : aliased) builder.program.overlaps.emplace_back(other, array);
      aliased.push_back(array);
    }
    for (const Sym& extent : array.shape()) {
      if (!extent.symbol() || builder.facts().proves(extent >= 0)) continue;
      builder.assume(extent >= 0);
      builder.program.requirements.push_back(extent >= 0);
    }
  }
  emit_graph(frame);
  if (results.empty()) return;
  std::ranges::sort(results, {}, [](const Container& result) {
    return std::pair(result.name().size(), result.name());
  });
  Return items;
  if (results.front().name() != "__return")
    items.items.push_back({ResultKind::tuple, static_cast<int>(results.size())});
  for (const Container& result : results) items.items.push_back({ResultKind::array, 0, result});
  builder.emit(std::move(items));
}

}  // namespace

Program read(const ReadRequest& request) {
  Reading reading{{}, request.path};
  const auto explain = [&](std::string_view cause, const std::string& where) {
    // The library's messages start with a code in brackets.
    if (cause.starts_with('[')) cause.remove_prefix(cause.find("] ") + 2);
    fail("'{}' is malformed{}: {}", request.path, where, cause);
  };
  try {
    const Json graph = load(request.path);
    Builder& builder = reading.builder;
    builder.program.name = text(attribute(graph, "name"), "program");
    builder.program.strict = request.strict;
    builder.span = {std::make_shared<const SourceFile>(SourceFile{request.path, ""}), 1, 1, 0};
    for (const Json& name : field(graph, "source_files"))
      reading.sources.push_back(std::make_shared<const SourceFile>(SourceFile{text(name), ""}));
    try {
      builder.resume(builder.block(), [&] {
        Frame frame(reading, graph);
        emit_program(frame, request);
      });
    } catch (const Error& error) {
      fail("'{}', {}: {}", request.path, reading.place, error.diagnostic().message);
    }
  } catch (const Json::parse_error& error) {
    explain(error.what(), "");
  } catch (const Json::exception& error) {
    explain(error.what(), " at " + reading.place);
  } catch (const std::logic_error&) {
    explain("a reference or a number is out of range", " at " + reading.place);
  }
  Program program = reading.builder.finish();
  FlatSet<Container> unread = reading.variables;
  walk(program.body, [&](const Op& op) {
    for (const Expr& expr : op.expressions())
      expr.each_load([&](const Memlet& element) { unread.erase(element.container); });
  });
  program.body = without_unread(program.body, unread);
  return dace::with_maps(std::move(program));
}

}  // namespace triode::sdfg
