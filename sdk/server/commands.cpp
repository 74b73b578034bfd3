#include "commands.hpp"

extern "C" int triode_command(int count, char** words) {
  using namespace triode::server;
  return triode::driver::dispatch({serve_command(), client_command(), work_command()},
                                  {words, words + count});
}
