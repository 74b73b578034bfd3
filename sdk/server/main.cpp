#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace triode::server;
  return triode::driver::dispatch({serve_command(), client_command(), work_command()},
                                  {argv + 1, argv + argc});
}
