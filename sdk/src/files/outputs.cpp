#include <triode/outputs.hpp>

#include <triode/plugin/exporter.hpp>
#include <triode/support/files.hpp>

namespace triode {

void check_recipe_output(const std::string& path) {
  check_replaceable(path, "a recipe", {"recipe"}, {"triode recipe"});
}

void check_trace_output(const std::string& path) {
  check_replaceable(path, "a trace", {"json"}, {"{\"traceEvents\""});
}

void check_array_output(const std::string& path) {
  check_replaceable(path, "a file of arrays", {"npy", "npz"}, {"\x93NUMPY", "PK"});
}

void check_program_output(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == "cpp" || extension == "cu")
    return check_replaceable(path, "code that Triode generated", {}, {Exporter::mark});
  check_replaceable(path, format("a .{} file", extension), {extension}, {"triode ", "\177ELF"});
}

}  // namespace triode
