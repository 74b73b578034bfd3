// Runs a launch. A thread goes as far as it can before the next starts, which is the worst skew
// that a missing barrier could allow. It takes a fiber of its own only if it has to wait.

#include <algorithm>
#include <array>
#include <deque>

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include "standin.hpp"

namespace standin {
namespace {

using boost::context::fiber;

constexpr std::size_t stack_bytes = 128 << 10;
constexpr unsigned undefined_word = 0xdeadbeef;

class Block;
Block* running_block = nullptr;
StandinThread state;

class Block {
 public:
  Block(const Launch& launch, void** arguments, StandinSides position, bool backwards)
      : launch_(launch),
        arguments_(arguments),
        position_(position),
        backwards_(backwards),
        threads_(launch.block.x * launch.block.y * launch.block.z),
        live_(static_cast<int>(threads_.size())) {}

  /// Runs until every thread has ended or waits. Returns whether any is left.
  bool advance() {
    static boost::context::pooled_fixedsize_stack stacks(stack_bytes);
    running_block = this;
    state.block = position_;
    ready_.insert(ready_.end(), paused_.begin(), paused_.end());
    paused_.clear();
    while (!trapped_ && (started_ < threads_.size() || !ready_.empty())) {
      fiber next;
      if (ready_.empty()) {
        next = fiber(std::allocator_arg, stacks,
                     [this](fiber&& from) { return start(std::move(from)); });
      } else {
        become(ready_.front());
        ready_.pop_front();
        next = std::move(threads_[current_].resume);
      }
      if (fiber waiting = std::move(next).resume()) threads_[current_].resume = std::move(waiting);
    }
    if (trapped_) fail_later(CUDA_ERROR_LAUNCH_FAILED, "");
    if (!trapped_ && live_ > 0 && paused_.empty())
      fail_later(CUDA_ERROR_LAUNCH_FAILED, "threads wait at barriers that the rest never reach");
    return !trapped_ && !paused_.empty();
  }

  bool block_barrier(bool vote) {
    threads_[current_].waits = Wait::block;
    votes_ = votes_ || vote;
    ++arrived_;
    release_block();
    suspend();
    return threads_[current_].outcome;
  }

  const unsigned* warp_barrier(unsigned mask, unsigned word) {
    Thread& self = threads_[current_];
    if ((mask >> current_ % 32 & 1U) == 0) {
      fault(CUDA_ERROR_LAUNCH_FAILED, "a lane is missing from its own mask");
      trap();
    }
    self.waits = Wait::warp, self.mask = mask, self.word = word;
    release_warp(current_ / 32, mask);
    suspend();
    return self.words.data();
  }

  void pause() {
    paused_.push_back(current_);
    suspend();
  }

  void trap() {
    trapped_ = true;
    suspend();
  }

 private:
  enum class Wait : std::uint8_t { nothing, block, warp, ended };

  struct Thread {
    Wait waits = Wait::nothing;
    unsigned mask = 0, word = 0;
    bool outcome = false;
    std::array<unsigned, 32> words;
    fiber resume;

    Thread() {}  // NOLINT(modernize-use-equals-default): `words` is left as it is.
  };

  void become(int number) {
    current_ = number;
    const StandinSides& size = launch_.block;
    state.thread = {number % size.x, number / size.x % size.y, number / size.x / size.y};
  }

  fiber start(fiber&& from) {
    scheduler_ = std::move(from);
    while (started_ < threads_.size()) {
      become(static_cast<int>(backwards_ ? threads_.size() - ++started_ : started_++));
      launch_.kernel->run(arguments_);
      end();
    }
    return std::move(scheduler_);
  }

  void end() {
    threads_[current_].waits = Wait::ended;
    --live_;
    if (arrived_ > 0) release_block();
    if (!has_waited_) return;
    for (int k = current_ / 32 * 32; k < std::min<int>(current_ / 32 * 32 + 32, threads_.size());
         ++k)
      if (threads_[k].waits == Wait::warp) release_warp(k / 32, threads_[k].mask);
  }

  void suspend() {
    has_waited_ = true;
    scheduler_ = std::move(scheduler_).resume();
  }

  void wake(int number) {
    threads_[number].waits = Wait::nothing;
    ready_.push_back(number);
  }

  /// As on a device, threads that have ended are not waited for.
  void release_block() {
    if (arrived_ < live_) return;
    for (int k = 0; k < std::ssize(threads_); ++k) {
      const int number = backwards_ ? static_cast<int>(threads_.size()) - 1 - k : k;
      if (threads_[number].waits != Wait::block) continue;
      threads_[number].outcome = votes_;
      wake(number);
    }
    arrived_ = 0, votes_ = false;
  }

  void release_warp(int warp, unsigned mask) {
    const auto takes_part = [&](int lane) {
      const int number = 32 * warp + lane;
      return (mask >> lane & 1U) != 0 && number < std::ssize(threads_) &&
             threads_[number].waits != Wait::ended;
    };
    std::array<unsigned, 32> words{};
    for (int k = 0; k < 32; ++k) {
      // The last to arrive is looked at first, so that most calls end at once.
      const int lane = backwards_ ? k : 31 - k;
      words[lane] = undefined_word;
      if (!takes_part(lane)) continue;
      const Thread& other = threads_[32 * warp + lane];
      if (other.waits != Wait::warp || other.mask != mask) return;
      words[lane] = other.word;
    }
    for (int k = 0; k < 32; ++k) {
      const int lane = backwards_ ? 31 - k : k;
      if (!takes_part(lane)) continue;
      threads_[32 * warp + lane].words = words;
      wake(32 * warp + lane);
    }
  }

  const Launch& launch_;
  void** arguments_;
  StandinSides position_;
  bool backwards_;
  std::vector<Thread> threads_;
  int live_;
  int arrived_ = 0;
  int current_ = 0;
  std::size_t started_ = 0;
  bool votes_ = false;
  bool trapped_ = false;
  bool has_waited_ = false;
  std::deque<int> ready_;
  std::vector<int> paused_;
  fiber scheduler_;
};

}  // namespace

StandinThread& running_thread() { return state; }

void run(Launch launch) {
  std::vector<void*> arguments;
  for (std::string& argument : launch.arguments) arguments.push_back(argument.data());
  state = {{},
           {},
           launch.block,
           launch.grid,
           [](bool vote) { return running_block->block_barrier(vote); },
           [](unsigned mask, unsigned word) { return running_block->warp_barrier(mask, word); },
           [] { running_block->pause(); },
           [] { running_block->trap(); },
           [](const void* at) { standin_state.global_atomics += is_on_device(at, 1) ? 1 : 0; }};
  // The order of blocks and threads alternates, so that a race shows.
  const bool backwards = standin_state.launches % 2 == 1;
  ++standin_state.launches;

  const StandinSides grid = launch.grid;
  const std::size_t count = std::size_t{grid.x} * grid.y * grid.z;
  standin_state.widest_grid = std::max(standin_state.widest_grid, static_cast<long>(count));
  std::vector<std::unique_ptr<Block>> waiting;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t number = backwards ? count - 1 - k : k;
    const StandinSides position{static_cast<unsigned>(number % grid.x),
                                static_cast<unsigned>(number / grid.x % grid.y),
                                static_cast<unsigned>(number / grid.x / grid.y)};
    auto block =
        std::make_unique<Block>(launch, arguments.data(), position, backwards != (k % 2 == 1));
    launch.begin_block();
    if (block->advance()) waiting.push_back(std::move(block));
  }
  if (!waiting.empty() && !launch.cooperative)
    return fail_later(CUDA_ERROR_LAUNCH_FAILED, "blocks wait for each other in an ordinary launch");
  while (!waiting.empty())
    std::erase_if(waiting, [](const auto& block) { return !block->advance(); });
}

}  // namespace standin
