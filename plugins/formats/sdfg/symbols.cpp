#include <utility>

#include "frame.hpp"

namespace triode::sdfg {
namespace {

void collect_assigned(const Json& part, NameSet& names) {
  for (const auto& [name, value] : attribute(attribute(part, "data"), "assignments").items())
    names.insert(name);
  for (const char* key : {"init_statement", "update_statement"})
    for (const Node& statement : Frame::statements(text(attribute(part, key))).children)
      if (statement.size() > 0) names.insert(statement[0].text);
  if (type_of(part) == "SDFGState") return;
  for (const char* key : {"nodes", "edges"})
    for (const Json& inner : field(part, key)) collect_assigned(inner, names);
  for (const Json& branch : field(part, "branches")) collect_assigned(branch.at(1), names);
}

/// Integers are symbolic, whatever their width.
Typed as_symbol(Builder& builder, const Expr& value, DType declared) {
  if (!is_integer(declared) || declared == DType::u64) return {builder.hold(value)};
  return {Expr(builder.symbol(value)), size_of(declared) < 8};
}

}  // namespace

Frame::Frame(Reading& shared, const Json& sdfg)
    : reading(shared),
      builder(shared.builder),
      graph(sdfg),
      start_(builder.gap()),
      assigned_(assigned_by(sdfg)) {}

void Frame::visit(const Json& object, const std::string& what) {
  const Json& where = attribute(object, "debuginfo");
  const Json& number = field(where, "file_index");
  const std::string name = text(field(where, "filename"));
  const int line =
      field(where, "start_line").is_number() ? field(where, "start_line").get<int>() : 0;
  if (line > 0 && number.is_number() && number < reading.sources.size())
    builder.span = {reading.sources.at(number), line, 1, 0};
  if (line > 0 && !name.empty())
    builder.span = {std::make_shared<const SourceFile>(SourceFile{name, ""}), line, 1, 0};
  reading.place = format("{} '{}'", what, text(field(object, "label")));
}

NameSet Frame::assigned_by(const Json& part) {
  NameSet names;
  collect_assigned(part, names);
  return names;
}

Typed Frame::parameter(const std::string& name) {
  const Json& declared = field(attribute(graph, "symbols"), name.c_str());
  const DType type = dtype(declared);
  if (is_integer(type)) {
    const Symbol symbol(name);
    builder.program.parameters.emplace_back(symbol);
    return fixed_.emplace(name, Typed{Expr(Sym(symbol)), size_of(type) < 8}).first->second;
  }
  const Container scalar(Container::Role::argument, name, type);
  builder.program.parameters.emplace_back(scalar);
  return fixed_.emplace(name, Typed{Expr(Memlet{scalar})}).first->second;
}

std::optional<Typed> Frame::value(const std::string& name) {
  if (known_.contains(name)) return known_.at(name);
  if (scalars_.contains(name)) {
    const Container& scalar = scalars_.at(name);
    const Json& declared = field(attribute(graph, "symbols"), name.c_str());
    bind(name, as_symbol(builder, Expr(Memlet{scalar}),
                         declared.is_null() ? scalar.dtype() : dtype(declared)));
    return known_.at(name);
  }
  if (fixed_.contains(name)) return fixed_.at(name);
  if (!outermost || !attribute(graph, "symbols").contains(name)) return std::nullopt;
  return parameter(name);
}

void Frame::assign(const std::string& name, const Typed& value) {
  const Json& declared = field(attribute(graph, "symbols"), name.c_str());
  const DType inferred = scalars_.contains(name)     ? scalars_.at(name).dtype()
                         : is_integer(value.dtype()) ? DType::i64
                                                     : value.dtype();
  const DType type = declared.is_null() ? inferred : dtype(declared);
  const bool stays_symbolic = is_integer(type) && type != DType::u64;
  const Typed now = as_symbol(
      builder, stays_symbolic && value.expr.symbolic() ? value.expr : dace::converted(value, type),
      type);
  if (!scalars_.contains(name)) {
    const Container scalar = Container::temporary(name, now.expr.dtype());
    builder.resume(start_, [&] {
      builder.declare(scalar);
      if (fixed_.contains(name))
        builder.emit(Tasklet{{scalar}, dace::converted(fixed_.at(name), scalar.dtype())});
    });
    reading.variables.insert(scalars_.emplace(name, scalar).first->second);
  }
  builder.emit(Tasklet{{scalars_.at(name)}, now.expr});
  bind(name, now);
  log_.push_back(name);
}

/// One that has a value from outside needs its scalar before the first assignment is met.
void Frame::forget(const NameSet& names) {
  for (const std::string& name : names) {
    if (!scalars_.contains(name) && fixed_.contains(name)) assign(name, fixed_.at(name));
    known_.erase(name);
  }
}

Builder::Block Frame::record(const Sym& given, const std::function<void()>& body) {
  const auto known = known_;
  const auto data = data_;
  const auto streams = streams_;
  const std::size_t logged = log_.size();
  Builder::Block block = builder.record(given, false, body);
  known_ = known;
  for (const std::string& name : std::span(log_).subspan(logged)) known_.erase(name);
  for (const auto& [name, inner] : std::exchange(data_, data))
    if (!data.contains(name)) lapsed_.insert(name);
  streams_ = streams;
  return block;
}

}  // namespace triode::sdfg
