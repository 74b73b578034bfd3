// DaCe's files. Either extension reads either kind, which is told by its contents.

#include "gzip.hpp"
#include "reader.hpp"
#include "writing/writer.hpp"

namespace triode::sdfg {
namespace {

struct Sdfg : Format {
  static constexpr auto name = "sdfg";
  static constexpr auto help = "DaCe's graphs: reads those of 0.10, 1.0 and 2.0, and writes 2.0's";

  Specialisation read(const ReadRequest& request, const Registry&) const override {
    return {sdfg::read(request)};
  }
  std::string write(const Program& program, const Registry& registry) const override {
    return sdfg::write(program, registry);
  }
};

struct Sdfgz final : Sdfg {
  static constexpr auto name = "sdfgz";
  static constexpr auto help = "The same, compressed";

  std::string write(const Program& program, const Registry& registry) const override {
    return gzip(sdfg::write(program, registry));
  }
};

TRIODE_PLUGIN(Sdfg)
TRIODE_PLUGIN(Sdfgz)

}  // namespace
}  // namespace triode::sdfg
