// Listing every match of every transformation.
//
// All the rules are tried at one operation before the next, so that they share its analyses. A
// large program is dealt out to threads, each with cursors of its own.

#include <atomic>
#include <future>
#include <utility>

#include <triode/plugin/recipe.hpp>
#include <triode/support/log.hpp>

namespace triode {
namespace {

constexpr std::size_t batch_size = 256;

/// What one rule finds in one batch of operations.
struct Findings {
  std::vector<Candidate> candidates;
  std::string failure;

  void add(const Rule& rule, const Cursor& at) {
    if (!failure.empty()) return;
    try {
      for (const Site& site : rule.matches_at(at)) candidates.push_back(rule.offer(site, {}));
    } catch (const Error& error) {
      failure = error.diagnostic().message;
    }
  }
};

/// By batch, and then by rule.
std::vector<std::vector<Findings>> survey(const Program& program, const std::vector<Rule>& rules,
                                          int threads) {
  std::size_t size = 0;
  walk(program, [&](const Op&) { ++size; });
  std::vector found(size / batch_size + 1, std::vector<Findings>(rules.size()));
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    std::size_t seen = 0;
    std::size_t batch = next++;
    walk(Cursor::roots_with_functions(program), [&](const Cursor& at) {
      if (seen++ / batch_size != batch) return;
      for (std::size_t k = 0; k < rules.size(); ++k) found[batch][k].add(rules[k], at);
      if (seen % batch_size == 0) batch = next++;
    });
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<std::size_t>(found.size() / 2, threads))
    others.push_back(std::async(work));
  work();
  for (std::future<void>& other : others) other.get();
  return found;
}

}  // namespace

std::vector<Candidate> candidates(const Program& program, const Registry& registry, int threads) {
  std::vector<Rule> rules = Rule::all(registry);
  std::ranges::move(Rule::expansions(registry), std::back_inserter(rules));
  std::vector<std::vector<Findings>> batches = survey(program, rules, threads);
  std::size_t total = 0;
  for (const std::vector<Findings>& batch : batches)
    for (const Findings& part : batch) total += part.candidates.size();

  std::vector<Candidate> all;
  all.reserve(total);
  for (std::size_t k = 0; k < rules.size(); ++k) {
    const auto failed =
        std::ranges::find_if(batches, [&](auto& b) { return !b[k].failure.empty(); });
    if (failed != batches.end()) {
      log::at(log::Level::warn, "{}", (*failed)[k].failure);
      continue;
    }
    for (std::vector<Findings>& batch : batches)
      std::ranges::move(std::exchange(batch[k].candidates, {}), std::back_inserter(all));
  }
  return all;
}

}  // namespace triode
