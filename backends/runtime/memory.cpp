// Storage for temporaries and results.
//
// Touching fresh pages costs more than most of the loops that fill them, so large blocks are kept
// when released and handed out again, for up to a second. Small ones come from malloc. Each thread
// also keeps its latest few that are not large, which it takes again without any lock.

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include <triode/runtime.h>

#include "timer.hpp"

namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t pooled_size = 64 << 10;
constexpr std::size_t huge_size = 4 << 20;

struct Block {
  void* start;
  std::size_t size;
};

bool fits(const Block& block, std::size_t size) {
  return block.size >= size && block.size - size <= size / 4;
}

struct IdleBlock : Block {
  /// How often the timer has found it idle.
  int ticks = 0;
};

/// Lies just before the data.
struct Header {
  Block block;
  std::atomic<std::int64_t> holders;
  /// Of adopted storage, whose data is a pointer to the object.
  void (*dispose)(void*) = nullptr;
};

Header& header_of(void* storage) { return *(static_cast<Header*>(storage) - 1); }

class Pool {
 public:
  /// Never destroyed: arrays may be released while the process exits.
  static Pool& instance;

  Block take(std::size_t size) {
    {
      const std::lock_guard lock(mutex_);
      // The most recently released is the likeliest to be in cache.
      const auto suits = [&](const Block& block) { return fits(block, size); };
      if (const auto found = std::find_if(idle_.rbegin(), idle_.rend(), suits);
          found != idle_.rend()) {
        const Block block{found->start, found->size};
        idle_.erase(std::next(found).base());
        idle_bytes_ -= block.size;
        return block;
      }
      // Giving back as much as is about to be taken keeps idle blocks from raising the peak. But a
      // block that is wanted again after that belongs to a loop, so more are kept from then on.
      if (std::ranges::any_of(given_back_, suits)) kept_ = std::min(kept_ + size, limit());
      shrink_to(std::max(idle_bytes_ - std::min(idle_bytes_, size), kept_));
    }
    void* start = map(size);
    if (start == MAP_FAILED) {
      const std::lock_guard lock(mutex_);
      shrink_to(0);
      start = map(size);
    }
    if (start == MAP_FAILED) return {nullptr, 0};
    if (size >= huge_size) madvise(start, size, MADV_HUGEPAGE);
    return {start, size};
  }

  void give(Block block) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({block});
    idle_bytes_ += block.size;
    shrink_to(limit());
    timer_.start();
  }

 private:
  static constexpr std::size_t most_blocks = 256;
  static constexpr std::chrono::milliseconds tick{200};
  static constexpr int most_ticks = 4;

  Pool() {
    idle_.reserve(most_blocks + 1);
    // Writing to a block that it has inherited would cost a child more than a fresh one does.
    pthread_atfork([] { instance.mutex_.lock(); }, [] { instance.mutex_.unlock(); },
                   [] {
                     instance.shrink_to(0);
                     instance.mutex_.unlock();
                   });
  }

  static std::size_t limit() { return triode_memory() / 16; }

  static void* map(std::size_t size) {
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }

  /// Returns whether any block is left.
  bool drop_stale() {
    const std::lock_guard lock(mutex_);
    std::size_t fresh = 0;
    for (IdleBlock& block : idle_) fresh += ++block.ticks < most_ticks ? block.size : 0;
    shrink_to(fresh);
    return !idle_.empty();
  }

  /// The oldest go first.
  void shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes || idle_.size() > most_blocks) {
      munmap(idle_.front().start, idle_.front().size);
      idle_bytes_ -= idle_.front().size;
      std::shift_right(given_back_.begin(), given_back_.end(), 1);
      given_back_.front() = {idle_.front().start, idle_.front().size};
      idle_.erase(idle_.begin());
    }
  }

  std::mutex mutex_;
  std::vector<IdleBlock> idle_;
  std::size_t idle_bytes_ = 0;
  /// The latest, of which only the sizes still mean anything.
  std::array<Block, 16> given_back_{};
  std::size_t kept_ = 0;
  triode::runtime::Timer timer_{tick, [] { return instance.drop_stale(); }};
};

Pool& Pool::instance = *new Pool;

void give_back(Block block) {
  block.size < pooled_size ? std::free(block.start) : Pool::instance.give(block);
}

/// It has no destructor, because arrays may be released after those of a thread have run.
class OwnBlocks {
 public:
  /// Its start is null if there is none.
  Block take(std::size_t size) {
    for (int k = count_ - 1; k >= 0; --k) {
      if (fits(blocks_[k], size)) return remove(k);
    }
    return {nullptr, 0};
  }

  void give(Block block) {
    static const pthread_key_t at_exit = [] {
      pthread_key_t key{};
      ::pthread_key_create(&key, [](void* self) { static_cast<OwnBlocks*>(self)->close(); });
      return key;
    }();
    if (block.size > most_bytes / 2) return give_back(block);
    if (!std::exchange(is_open_, true)) ::pthread_setspecific(at_exit, this);
    while (count_ == std::ssize(blocks_) || bytes_ + block.size > most_bytes) give_back(remove(0));
    blocks_[count_++] = block;
    bytes_ += block.size;
  }

 private:
  static constexpr std::size_t most_bytes = 1 << 20;

  Block remove(int position) {
    const Block block = blocks_[position];
    std::copy(blocks_.begin() + position + 1, blocks_.begin() + count_, blocks_.begin() + position);
    --count_, bytes_ -= block.size;
    return block;
  }

  void close() {
    while (count_ > 0) give_back(remove(count_ - 1));
    is_open_ = false;
  }

  std::array<Block, 12> blocks_{};
  int count_ = 0;
  bool is_open_ = false;
  std::size_t bytes_ = 0;
};

constinit thread_local OwnBlocks own_blocks;

}  // namespace

void* triode_allocate(triode_int bytes) {
  if (bytes < 0) return nullptr;
  const std::size_t needed = static_cast<std::size_t>(bytes) + sizeof(Header) + alignment;
  const bool is_small = needed < pooled_size;
  Block block = own_blocks.take(is_small ? needed : needed + page);
  if (block.start == nullptr)
    block = is_small ? Block{std::malloc(needed), needed} : Pool::instance.take(needed + page);
  std::size_t skip = sizeof(Header);
  if (!is_small) {
    // Arrays that all start at the same place in a page would compete for the same cache sets.
    const auto number = reinterpret_cast<std::uintptr_t>(block.start) / page;
    skip += (number * 0x9e3779b97f4a7c15ULL >> 60U) * 4 * alignment;
  }
  if (block.start == nullptr) return nullptr;
  char* data = static_cast<char*>(block.start) + skip;
  data += -reinterpret_cast<std::uintptr_t>(data) % alignment;
  new (&header_of(data)) Header{block, 1};
  return data;
}

void* triode_adopt(void* object, void (*dispose)(void*)) {
  void* storage = triode_allocate(sizeof object);
  if (storage == nullptr) return nullptr;
  *static_cast<void**>(storage) = object;
  header_of(storage).dispose = dispose;
  return storage;
}

void triode_retain(void* storage) {
  if (storage != nullptr) header_of(storage).holders.fetch_add(1, std::memory_order_relaxed);
}

void triode_release(void* storage) {
  if (storage == nullptr) return;
  // The last holder has nobody to tell.
  std::atomic<std::int64_t>& holders = header_of(storage).holders;
  if (holders.load(std::memory_order_acquire) > 1 &&
      holders.fetch_sub(1, std::memory_order_acq_rel) > 1)
    return;
  if (const auto dispose = header_of(storage).dispose) dispose(*static_cast<void**>(storage));
  own_blocks.give(header_of(storage).block);
}
