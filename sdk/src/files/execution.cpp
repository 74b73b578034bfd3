#include <triode/execution.hpp>

#include <list>

#include "staging.hpp"

namespace triode {
namespace {

int run(const Executor& executor, Job job, const Settings& settings, const std::stop_token& stop) {
  std::list<detail::Staging> outputs;
  for (Job::Word& word : job.arguments)
    if (word.kind == Job::Word::Kind::output) word.text = outputs.emplace_back(word.text).draft();
  const int status = executor.run(job, settings, stop);
  if (status == 0)
    for (const detail::Staging& output : outputs) output.publish();
  return status;
}

}  // namespace

Execution::Execution(const Compiler& compiler, const std::string& executor, Job job)
    : status_(std::async(std::launch::async, run,
                         std::cref(compiler.registry().get<Executor>(executor)), std::move(job),
                         compiler.settings(), stop_.get_token())) {}

bool Execution::ends_within(std::chrono::milliseconds time) const {
  return status_.wait_for(time) == std::future_status::ready;
}

}  // namespace triode
