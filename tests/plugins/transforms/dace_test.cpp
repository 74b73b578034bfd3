// Holds docs/dace-transformations.md to the registry and to the files of cases.

#include <catch2/catch.hpp>
#include <set>
#include <sstream>

#include <triode/support/files.hpp>

#include "cases.hpp"
#include "harness.hpp"

namespace {
using namespace triode;
using namespace triode::test;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    std::erase(part, '`');
    parts.push_back(Catch::trim(part));
  }
  return parts;
}

/// What the cases show.
struct Evidence {
  std::set<std::string> applied;
  std::set<std::string> backed;
  std::set<std::pair<std::string, std::string>> parameters;

  Evidence() {
    for (const std::string& path : case_files()) {
      std::vector<std::string> claims;
      for (const Directive& d : read_cases(path)) {
        if (d.verb == "backs") std::ranges::copy(split(d.rest, ','), std::back_inserter(claims));
        if (d.verb == "backs" || d.verb == "given") continue;
        backed.insert(claims.begin(), claims.end());
        claims.clear();
        if (d.verb != "apply" && d.verb != "then" && d.verb != "refuse") continue;
        const Step step = parse_step(d.rest);
        if (d.verb != "refuse") applied.insert(step.transformation);
        for (const auto& argument : step.arguments)
          parameters.emplace(step.transformation, argument.first);
      }
    }
  }
};

TEST_CASE("each row of the DaCe page has a case") {
  const Evidence evidence;
  std::set<std::string> listed;
  for (const std::string& line :
       split(read_file(source_path("docs/dace-transformations.md")), '\n')) {
    if (!line.starts_with("| ") || line.starts_with("| DaCe |")) continue;
    INFO(line);
    const std::vector<std::string> cells = split(line.substr(1), '|');
    const std::string& here = cells.at(1);
    for (const std::string& name : split(cells.front(), ',')) {
      INFO(name);
      CHECK(listed.insert(name).second);
      const auto* found = compiler().registry().find<Transformation>(name);
      const bool absent = here == "needless" || here.starts_with("use ");
      REQUIRE((found == nullptr) == absent);
      CHECK((absent ? evidence.backed : evidence.applied).contains(name));
      if (found) CHECK(found->alias_of() == here);
      for (const std::string& parameter : split(cells.at(2), ',')) {
        INFO(parameter);
        CHECK(evidence.parameters.contains({name, parameter}));
      }
    }
  }
  CHECK(std::ranges::includes(listed, evidence.backed));
}

}  // namespace
