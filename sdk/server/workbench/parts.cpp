#include "parts.hpp"

#include <triode/support/files.hpp>

#include "given.hpp"
#include "python.hpp"
#include "subject.hpp"

namespace triode::server {

Json find_parts(Task& task) {
  const Json& source = member(task.request, "source");
  unpack(source);
  const std::string name = text_at(source, "name");
  const Described described = Described(text_at(source, "arguments", "")).filled();
  ReadOptions reading = given_in(source, described, driver::Elements::computed);
  write_npz(scratch("inputs.npz"), reading.inputs);

  Json expressions = Json::array();
  for (const auto& [argument, lambda, parameters] : described.expressions) {
    const std::string path = scratch(format("expression{}.npz", expressions.size()));
    write_npz(path, parameters);
    expressions.push_back({{"name", argument}, {"lambda", lambda}, {"parameters", path}});
    reading.compounds[argument] = {};
  }
  hand_over(scratch("order.json"), dump({{"file", name},
                                         {"entry", driver::entry_of(task.compiler, name, reading)},
                                         {"inputs", scratch("inputs.npz")},
                                         {"expressions", expressions},
                                         {"fp", task.preferences["compiler/fp"]},
                                         {"folder", std::getenv(state_variable)},
                                         {"reply", scratch("parts.json")}}));
  driver::say("[1/1] Calling the function in Python");
  const std::string python = driver::prepare_python("it cannot run a function in CPython");
  if (run_child({python, "-u", "-P", "-B", "-m", "triode._workbench", scratch("order.json")}) != 0)
    fail("the function could not be called in Python");
  return parse_json(read_file(scratch("parts.json")), "Python's reply");
}

}  // namespace triode::server
