#include "command.hpp"

extern "C" int triode_command(int count, char** words) {
  using namespace triode::driver;
  return dispatch(
      {run_command(), compile_command(), matches_command(), opt_command(), explain_command(),
       tune_command(), serve_command(), client_command(), plugins_command(), plugins_new_command(),
       plugins_check_command(), cache_command(), doctor_command()},
      {words, words + count});
}
