#include "command.hpp"

int main(int argc, char** argv) {
  using namespace triode::driver;
  return dispatch(
      {run_command(), compile_command(), matches_command(), opt_command(), explain_command(),
       tune_command(), serve_command(), client_command(), plugins_command(), plugins_new_command(),
       plugins_check_command(), cache_command(), doctor_command()},
      {argv + 1, argv + argc});
}
