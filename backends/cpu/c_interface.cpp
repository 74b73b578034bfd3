#include "c_interface.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/facts.hpp>

namespace triode::cpu {
namespace {

constexpr const char* prelude =
#include "library_prelude.inc"
    ;

constexpr auto shared_types = R"(#ifndef TRIODE_LIBRARY_TYPES
#define TRIODE_LIBRARY_TYPES
typedef struct { uint16_t bits; } triode_float16;
typedef struct { float re, im; } triode_complex64;
typedef struct { double re, im; } triode_complex128;

typedef struct {
  char exception[32];  // As Python names it: "IndexError".
  char message[256];
  const char* file;  // Of the program's source; empty if the arguments were refused.
  int line;
} triode_error;

// For the programs that this thread calls. 0 means every core, which is the default.
void triode_set_threads(int threads);
#endif
)";

/// What C, its usual headers or the entry point's body use, beyond the C++ printer's own list.
constexpr std::array reserved{"restrict", "I",     "EOF",    "NULL",   "errno", "imaginary",
                              "noreturn", "stdin", "stdout", "stderr", "error", "exported"};

std::string c_type(DType dtype) {
  if (is_complex(dtype) || dtype == DType::f16) return "triode_" + numpy_name(dtype);
  if (is_float(dtype)) return dtype == DType::f32 ? "float" : "double";
  return numpy_name(dtype) + (is_integer(dtype) ? "_t" : "");
}

/// "heat" for heat.so and for libheat.so.
std::string prefix_for(const std::string& file_name) {
  std::string stem = std::filesystem::path(file_name).stem();
  if (stem.starts_with("lib") && stem.size() > 3) stem.erase(0, 3);
  std::string name = cfamily::Expressions(false).names.fresh(stem);
  if (!name.ends_with('_')) name += '_';
  return name;
}

}  // namespace

CInterface::CInterface(const Program& program, const Exporter::Request& request)
    : program_(program),
      print_(program.strict),
      style_{[this](const Symbol& symbol) { return print_.names(symbol); }},
      prefix_(prefix_for(request.file_name)),
      march_(request.march),
      fields_(result_fields(program)) {
  for (const char* word : reserved) print_.names.fresh(word);
  for (int k = 0; k < dtype_count; ++k) print_.names.fresh(c_type(static_cast<DType>(k)));
  print_.names.fresh(prefix_ + "result");

  const Aliases aliases(program);
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    std::visit([&](const auto& p) { print_.names.define(p); }, program.parameters[k]);
    const auto* array = std::get_if<Container>(&program.parameters[k]);
    if (array == nullptr) continue;
    arrays_.emplace_back(*array, k);
    for (const Container& target : program.body.effects().writes)
      if (target == *array || aliases.may_share(target, *array)) written_.insert(*array);
  }
}

bool CInterface::by_value(const Container& array) const {
  return array.rank() == 0 && !written_.contains(array) &&
         !program_.body.effects().exposed.contains(array);
}

bool CInterface::returns_arrays() const {
  return std::ranges::any_of(fields_, &ResultField::array);
}

std::vector<Sym> CInterface::conditions() const {
  std::vector<Sym> all = program_.requirements;
  Facts known;
  for (const Sym& requirement : all) known = known.with(requirement);
  for (const auto& [array, position] : arrays_) {
    for (const Sym& extent : array.shape()) {
      if (known.proves(extent >= 0)) continue;
      known = known.with(all.emplace_back(extent >= 0));
    }
  }
  return all;
}

std::string CInterface::prototype() const {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : program_.parameters) {
    if (const auto* array = std::get_if<Container>(&parameter)) {
      const char* pattern = written_.contains(*array) ? "{}* {}" : "const {}* {}";
      parameters.push_back(format(by_value(*array) ? "{} {}" : pattern, c_type(array->dtype()),
                                  print_.names(*array)));
    } else {
      parameters.push_back("int64_t " + print_.names(std::get<Symbol>(parameter)));
    }
  }
  if (!fields_.empty()) parameters.push_back(prefix_ + "result* result");
  parameters.emplace_back("triode_error* error");
  return format("int {}run(\n    {})", prefix_, join(parameters, ",\n    "));
}

std::string CInterface::describe(const Container& array) const {
  const auto list = [&](const std::vector<Sym>& values) {
    return join(values, ", ", [&](const Sym& value) { return print_integer(value, style_); });
  };
  std::string text = array.rank() == 0 ? "one element" : format("shape [{}]", list(array.shape()));
  if (array.strides() != Layout::dense(array.shape()).strides) {
    text += format(", strides [{}] in elements", list(array.strides()));
  } else if (array.rank() > 1) {
    text += ", row-major";
  }
  return text + (written_.contains(array) ? "; written" : "");
}

void CInterface::declare_results(Writer& out) const {
  out.line("// What the program returns. Strides count elements.");
  out.open("typedef struct");
  for (const ResultField& field : fields_) {
    if (field.optional) out.line("bool has_{};", field.name);
    if (!field.array) {
      out.line("{} {};", c_type(field.dtype), field.name);
      continue;
    }
    out.open("struct");
    out.line("{}* data;", c_type(field.dtype));
    if (field.rank > 0) out.line("int64_t shape[{}], strides[{}];", field.rank, field.rank);
    out.line("void* storage;  // Null if the data lies in an argument.");
    out.close(format(" {};", field.name));
  }
  out.close(format(" {}result;\n", prefix_));
}

std::string CInterface::header() const {
  Writer out;
  out.line("{} It is replaced whenever its library is.", Exporter::mark);
  out.line("// Ship the library with the folder {} beside it.", Exporter::runtime_folder);
  if (!march_.empty()) out.line("// It needs a processor that suits --march {}.", quote(march_));
  out.line("");
  out.line("#ifndef TRIODE_LIBRARY_{}H\n#define TRIODE_LIBRARY_{}H\n", prefix_, prefix_);
  out.line("#include <stdbool.h>\n#include <stdint.h>\n");
  out.line("#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n{}", shared_types);
  if (!fields_.empty()) declare_results(out);

  out.line("// Runs {}. Any number of threads may call it at once.\n//", quote(program_.name));
  for (const auto& [array, position] : arrays_)
    if (!by_value(array)) out.line("//   {}: {}", print_.names(array), describe(array));
  for (const Sym& condition : conditions())
    out.line("//   requires {}", print_condition(condition, style_));
  for (const auto& [a, b] : program_.overlaps)
    out.line("//   {} and {} may overlap", print_.names(a), print_.names(b));
  out.line("//\n// Returns 0 when done. Otherwise fills `error`, unless that is null; written");
  out.line("// arguments are then unspecified.\n{};\n", prototype());
  if (returns_arrays()) {
    out.line("// Releases the arrays of a result and clears it. It is harmless after an error.");
    out.line("void {}free({}result* result);\n", prefix_, prefix_);
  }
  out.line("#ifdef __cplusplus\n}\n#endif\n#endif");
  return out.text();
}

void CInterface::define_arguments(Writer& out) const {
  for (const auto& [array, k] : arrays_)
    if (array.rank() > 0)
      out.line("const i64 triode_layout{}[] = {{}, {}};", k, print_.list(array.shape()),
               print_.list(array.strides()));
  out.open("const triode_argument arguments[] =");
  for (std::size_t k = 0; k < program_.parameters.size(); ++k) {
    const auto* array = std::get_if<Container>(&program_.parameters[k]);
    const std::string name =
        std::visit([&](const auto& p) { return print_.names(p); }, program_.parameters[k]);
    if (array != nullptr && array->rank() > 0) {
      out.line("{(void*){}, triode_layout{}, triode_layout{} + {}},", name, k, k, array->rank());
    } else {
      out.line("{(void*){}{}},", array == nullptr || by_value(*array) ? "&" : "", name);
    }
  }
  out.line("{}", "{}");
  out.close(";");
}

void CInterface::refuse_overlaps(Writer& out) const {
  const auto bounds = [](const Container& array, std::size_t k) {
    return format("exported::Bounds(arguments[{}], {}, {})", k, array.rank(),
                  size_of(array.dtype()));
  };
  for (const auto& [a, first] : arrays_) {
    for (const auto& [b, second] : arrays_) {
      if (first >= second || by_value(a) || by_value(b) || program_.allows_overlap(a, b)) continue;
      if (!written_.contains(a) && !written_.contains(b)) continue;
      const std::string message = format("the arguments '{}' and '{}' overlap; pass a copy of one",
                                         print_.names(a), print_.names(b));
      out.line("if ({}.meets({})) return exported::refuse(error, {});", bounds(a, first),
               bounds(b, second), quote(message));
    }
  }
}

void CInterface::keep_results(Writer& out) const {
  out.open("return exported::invoke(arguments, error, [&](int at, bool array, const auto& value)");
  for (const ResultField& field : fields_) {
    out.open("if (at == {} && array == {} && value.dtype == {} && value.rank == {})",
             field.position, field.array, static_cast<int>(field.dtype), field.rank);
    if (field.optional) out.line("result->has_{} = true;", field.name);
    out.line(field.array ? "exported::hold(result->{}, value);"
                         : "result->{} = exported::load<{}>(value);",
             field.name, c_type(field.dtype));
    out.close();
  }
  out.close(");");
}

std::string CInterface::definitions() const {
  Writer out;
  out.line("\n{}\n{}\nnamespace triode::kernel {\n", header(), prelude);
  out.open("extern \"C\" {}", prototype());
  if (!fields_.empty()) out.line("*result = {};", "{}");
  out.line("if (!triode_best_main()) return exported::refuse(error, {}, \"OSError\");",
           quote(format("this processor lacks instructions that --march {} has allowed", march_)));
  for (const Sym& condition : conditions())
    out.line("if ({}) return exported::refuse(error, {});", print_.condition(!condition),
             quote("the library was compiled for " + print_condition(condition, style_)));
  define_arguments(out);
  refuse_overlaps(out);
  keep_results(out);
  out.close("\n");
  if (returns_arrays()) {
    out.open("extern \"C\" void {}free({}result* result)", prefix_, prefix_);
    for (const ResultField& field : fields_)
      if (field.array) out.line("triode_release(result->{}.storage);", field.name);
    out.line("*result = {};", "{}");
    out.close("\n");
  }
  out.line("}  // namespace triode::kernel");
  return out.text();
}

}  // namespace triode::cpu
