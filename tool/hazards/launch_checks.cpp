#include "hazards/launch_checks.hpp"

#include "hazards/block_checks.hpp"

namespace warpmem::hazards {
namespace {

using executor::warp_event;

// Hands each event to the checks of its block.
class launch_checks final : public executor::observer, executor::execution_listener {
 public:
  explicit launch_checks(context& shared) : context_(shared) {}

  executor::launch_plan begin_launch(const executor::launch_info& launch) override {
    launch_ = launch;
    kernel_ = &kernels_.try_emplace(launch.sites.data(), launch, context_.places).first->second;
    work& made = context_.streams.number(launch.grid.count());
    made.kernel = launch.kernel;
    made.grid = launch.grid;
    made.block = launch.block;
    first_block_ = made.first;
    // A flag can order two kernels that run side by side.
    if (context_.streams.precedes_current(last_with_flags_)) context_.flags.clear();
    if (kernel_->has_device_fences) last_with_flags_ = made.first;
    context_.reports->begin_launch(*kernel_, launch);
    workers_.resize(launch.workers);
    return {.watched_sites = {}, .listener = this};
  }

  void end_launch(const executor::launch_info&, const executor::launch_outcome&) override {
    workers_.clear();
    context_.reports->send_held_back();
    context_.end_work();
  }

  void begin_block(unsigned worker, std::uint64_t block, std::span<std::byte> shared_memory) override {
    worker_state& own = workers_[worker];
    if (own.spare.empty()) {
      own.spare.push_back(std::make_unique<block_checks>(context_, *kernel_, launch_, shared_memory.size()));
    }
    own.spare.back()->start(first_block_ + block, shared_memory);
    own.running[block] = std::move(own.spare.back());
    own.spare.pop_back();
  }

  void end_block(unsigned worker, std::uint64_t block) override {
    worker_state& own = workers_[worker];
    own.spare.push_back(std::move(own.running.extract(block).mapped()));
  }

  void access(const executor::memory_event& event) override {
    // A race may be why a kernel never ends.
    constexpr std::uint64_t accesses_between_reports = 1 << 20;
    if (++workers_[event.worker].accesses % accesses_between_reports == 0) context_.reports->send_held_back();
    of(event).access(event);
  }
  void reach_barrier(const warp_event& at, unsigned number, bool waits, bool is_counted) override {
    of(at).reach_barrier(at, number, waits, is_counted);
  }
  void open_barrier(unsigned worker, std::uint64_t block, unsigned number) override {
    of(worker, block).open_barrier(number);
  }
  void meet(unsigned worker, std::uint64_t block, std::uint32_t warp, lane_mask members) override {
    of(worker, block).meet(warp, members);
  }
  void fence(const warp_event& at) override { of(at).fence(at); }
  void use_mbarrier(const warp_event& at, std::uint32_t address, executor::mbarrier_use use) override {
    of(at).use_mbarrier(at, address, use);
  }
  void copy(unsigned worker, std::uint64_t block, const executor::copy_event& done) override {
    of(worker, block).copy(done);
  }
  void multiply(const executor::product_event& product) override { of(product.at).multiply(product); }
  void finish_products(const warp_event& at, std::uint32_t serial) override { of(at).finish_products(at, serial); }
  void call(const warp_event& at, std::uint32_t stack_offset) override { of(at).call(at, stack_offset); }
  void print(const warp_event& at, ptx::state_space space, std::uint64_t address, std::uint32_t size) override {
    of(at).print(at, space, address, size);
  }
  void step(const warp_event& at) override { of(at).step(at); }

 private:
  struct alignas(64) worker_state {
    std::uint64_t last_block = UINT64_MAX;
    block_checks* last = nullptr;
    std::uint64_t accesses = 0;
    std::map<std::uint64_t, std::unique_ptr<block_checks>> running;
    std::vector<std::unique_ptr<block_checks>> spare;
  };

  block_checks& of(unsigned worker, std::uint64_t block) {
    worker_state& own = workers_[worker];
    if (std::exchange(own.last_block, block) != block) own.last = own.running.at(block).get();
    return *own.last;
  }
  template <class Event>
  block_checks& of(const Event& event) {
    return of(event.worker, event.block);
  }

  context& context_;
  std::map<const executor::instruction_site*, kernel_facts> kernels_;
  executor::launch_info launch_;
  kernel_facts* kernel_ = nullptr;
  serial first_block_ = 0, last_with_flags_ = 0;
  std::vector<worker_state> workers_;
};

}  // namespace

std::unique_ptr<executor::observer> make_launch_checks(context& shared) {
  return std::make_unique<launch_checks>(shared);
}

}  // namespace warpmem::hazards
