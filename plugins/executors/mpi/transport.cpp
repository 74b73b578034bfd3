// The ranks of an MPI job. A failed MPI call, but for one on a file, ends the job with MPI's own
// message.

#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <thread>

#include <triode/runtime.h>
#include <triode/ir/memory.hpp>
#include <triode/plugin/transport.hpp>

namespace triode {
namespace {

using namespace std::chrono_literals;

/// Counts are ints, so more than this goes in several messages.
constexpr std::int64_t most_bytes = 1 << 30;

/// MPI's own operations treat NaN otherwise than NumPy does, and lack some of ours.
thread_local std::pair<Prim, DType> reduction;

void combine(void* from, void* into, int* count, MPI_Datatype*) {
  const auto [prim, dtype] = reduction;
  for (std::int64_t at = 0; at < std::int64_t{*count} * size_of(dtype); at += size_of(dtype)) {
    char* total = static_cast<char*>(into) + at;
    const std::array operands{Scalar::load(dtype, static_cast<char*>(from) + at),
                              Scalar::load(dtype, total)};
    evaluate(prim, operands).store(total);
  }
}

/// Whether it ended in time. This leaves the core to others, as MPI_Wait does not.
bool doze_until_done(MPI_Request& request, std::chrono::seconds patience = 24h * 365) {
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > patience) return false;
    if (waited > 1ms) std::this_thread::sleep_for(1ms);
  }
  return true;
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    initialise();
    MPI_Comm_dup(MPI_COMM_WORLD, &all_);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    MPI_Comm_rank(all_, &rank_);
    MPI_Comm_size(all_, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_size(machine, &local_size_);
    MPI_Comm_free(&machine);
    // Taken not to commute, it runs in the order of the ranks and gives all of them the same bits.
    MPI_Op_create(combine, 0, &combine_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }
  int local_size() const override { return local_size_; }

  Tensor allocate(DType dtype, std::vector<std::int64_t> shape) override {
    Tensor block{dtype, nullptr, shape, Tensor::row_major_strides(shape)};
    block.data =
        block.size() > INT64_MAX / 16 ? nullptr : triode_allocate(block.size() * size_of(dtype));
    if (block.data == nullptr) throw std::bad_alloc();
    block.owner = {block.data, triode_release};
    return block;
  }

  void copy(const Tensor& from, const Tensor& to) override { copy_elements(from, to); }

  /// Over a network a send moves only while its rank is in MPI, so both sides are waited for.
  std::function<void()> post(std::vector<Message> outgoing,
                             std::vector<Message> incoming) override {
    const auto flight = flights_.emplace(flights_.end());
    start(*flight, incoming, MPI_Irecv);
    start(*flight, outgoing, MPI_Isend);
    return [this, flight] {
      MPI_Waitall(static_cast<int>(flight->requests.size()), flight->requests.data(),
                  MPI_STATUSES_IGNORE);
      flights_.erase(flight);
    };
  }

  void all_reduce(const Tensor& array, Prim prim, const std::string& key, int group) override {
    if (!key.empty() && !groups_.contains(key)) MPI_Comm_split(all_, group, rank_, &groups_[key]);
    const DType real = real_type(array.dtype);
    auto [type, op, width] = std::tuple(MPI_BYTE, MPI_BOR, 1);
    if (prim == Prim::add && is_inexact(real)) {
      std::tie(type, op, width) =
          std::tuple(real == DType::f32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, size_of(real));
    } else if (prim != Prim::bit_or) {
      reduction = {prim, array.dtype};
      std::tie(type, op, width) =
          std::tuple(opaque(size_of(array.dtype)), combine_, size_of(array.dtype));
    }
    const std::int64_t bytes = array.size() * size_of(array.dtype);
    for (std::int64_t at = 0; at < bytes; at += most_bytes)
      MPI_Allreduce(MPI_IN_PLACE, array.as<char>() + at,
                    static_cast<int>(std::min(bytes - at, most_bytes) / width), type, op,
                    key.empty() ? all_ : groups_.at(key));
  }

  std::string broadcast(std::string bytes) override {
    int length = static_cast<int>(bytes.size());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&length, 1, MPI_INT, 0, all_, &request);
    doze_until_done(request);
    bytes.resize(length);
    MPI_Bcast(bytes.data(), length, MPI_BYTE, 0, all_);
    return bytes;
  }

  /// Only MPI-IO promises that ranks which write side by side lose nothing. With plain writes, an
  /// NFS client sends whole pages, and so puts old bytes over its neighbour's.
  void write(const std::string& path, std::span<const Extent> extents, const void* data) override {
    MPI_File file = MPI_FILE_NULL;
    int status =
        MPI_File_open(all_, path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    const auto note = [&](int outcome) { status = status == MPI_SUCCESS ? outcome : status; };
    if (!is_true_of_any(status != MPI_SUCCESS)) {
      std::deque<Extent> left(extents.begin(), extents.end());
      for (const auto* next = static_cast<const char*>(data); is_true_of_any(!left.empty());)
        note(write_some(file, left, next));
      note(MPI_File_sync(file));
      note(MPI_File_close(&file));
    }
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> cause{};
    int length = 0;
    MPI_Error_string(status, cause.data(), &length);
    fail("{}", cause.data());
  }

  bool all_have_failed() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(failures_, &request);
    if (!doze_until_done(request, 2s)) return false;
    // Messages that were under way may never be matched. They keep their memory, and the job goes
    // on over a communicator that they cannot reach.
    MPI_Comm_dup(failures_, &all_);
    groups_.clear();
    return true;
  }

  void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  struct Flight {
    std::vector<Tensor> blocks;
    std::vector<MPI_Request> requests;
  };

  /// A process that fails must not wait in MPI_Finalize for ranks that are waiting for it.
  static void initialise() {
    int ready = 0;
    MPI_Initialized(&ready);
    if (ready != 0) return;
    // Some of Open MPI's components expect its symbols to be global.
    if (Dl_info library{}; dladdr(reinterpret_cast<void*>(&MPI_Init_thread), &library) != 0)
      dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &ready);
    static const pid_t owner = getpid();
    on_exit(
        [](int status, void*) {
          int finished = 0;
          MPI_Finalized(&finished);
          if (status == 0 && finished == 0 && getpid() == owner) MPI_Finalize();
        },
        nullptr);
  }

  template <class Begin>
  void start(Flight& flight, const std::vector<Message>& messages, Begin begin) const {
    for (const auto& [peer, block] : messages) {
      flight.blocks.push_back(block);
      const std::int64_t bytes = block.size() * size_of(block.dtype);
      for (std::int64_t at = 0; at < bytes; at += most_bytes)
        begin(block.template as<char>() + at, static_cast<int>(std::min(bytes - at, most_bytes)),
              MPI_BYTE, peer, 0, all_, &flight.requests.emplace_back());
    }
  }

  bool is_true_of_any(bool own) const {
    int any = own ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, all_);
    return any != 0;
  }

  /// One collective write of as much as its counts can hold. It takes that off `left` and `data`.
  static int write_some(MPI_File file, std::deque<Extent>& left, const char*& data) {
    std::vector<MPI_Aint> offsets;
    std::vector<int> sizes;
    int total = 0;
    while (!left.empty() && total < most_bytes) {
      Extent& next = left.front();
      offsets.push_back(next.offset);
      total += sizes.emplace_back(std::min(next.size, most_bytes - total));
      next = {next.offset + sizes.back(), next.size - sizes.back()};
      if (next.size == 0) left.pop_front();
    }
    MPI_Datatype places = MPI_BYTE;
    if (total > 0) {
      MPI_Type_create_hindexed(static_cast<int>(sizes.size()), sizes.data(), offsets.data(),
                               MPI_BYTE, &places);
      MPI_Type_commit(&places);
    }
    const int viewed = MPI_File_set_view(file, 0, MPI_BYTE, places, "native", MPI_INFO_NULL);
    MPI_Status outcome{};
    const int written = MPI_File_write_all(file, data, total, MPI_BYTE, &outcome);
    data += total;
    if (total > 0) MPI_Type_free(&places);
    if (viewed != MPI_SUCCESS || written != MPI_SUCCESS) return std::max(viewed, written);
    int count = 0;
    MPI_Get_count(&outcome, MPI_BYTE, &count);
    return count == total ? MPI_SUCCESS : MPI_ERR_IO;
  }

  MPI_Datatype opaque(int width) {
    if (!opaque_.contains(width)) {
      MPI_Type_contiguous(width, MPI_BYTE, &opaque_[width]);
      MPI_Type_commit(&opaque_[width]);
    }
    return opaque_.at(width);
  }

  MPI_Comm all_ = MPI_COMM_NULL;
  MPI_Comm failures_ = MPI_COMM_NULL;
  MPI_Op combine_ = MPI_OP_NULL;
  int rank_ = 0, size_ = 1, local_rank_ = 0, local_size_ = 1;
  std::map<std::string, MPI_Comm> groups_;
  std::map<int, MPI_Datatype> opaque_;
  std::list<Flight> flights_;
};

struct Mpi final : Transport {
  static constexpr auto name = "mpi";
  static constexpr auto help = "Messages between the ranks of an MPI job";

  std::shared_ptr<Communicator> open(Ranks*) const override { return std::make_shared<MpiRanks>(); }
};

TRIODE_PLUGIN(Mpi)

}  // namespace
}  // namespace triode
