// The door behind `--kernel`. The command runs it as it would a user's program, so the two cannot differ.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/launches.hpp"
#include "core/memory.hpp"
#include "lone/argument.hpp"
#include "lone/request.hpp"
#include "support/files.hpp"
#include "support/printable.hpp"
#include "support/serial.hpp"

namespace warpmem::lone {
namespace {

using support::failure;

dim3 parse_extent(std::string_view flag, const std::string& text, const std::array<std::uint32_t, 3>& limit) {
  if (text.empty()) throw failure(fmt::format("{} is missing", flag));
  std::array<std::uint32_t, 3> size = {1, 1, 1};
  const char *at = text.data(), *end = at + text.size();
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const auto [stop, error] = std::from_chars(at, end, size[axis]);
    if (error != std::errc() || size[axis] == 0 || size[axis] > limit[axis]) break;
    if (stop == end) return {size[0], size[1], size[2]};
    if (*stop != ',' && *stop != 'x') break;
    at = stop + 1;
  }
  throw failure(fmt::format("{} takes X, X,Y or X,Y,Z, from 1 to {},{},{}, and not '{}'", flag, limit[0], limit[1],
                            limit[2], text));
}

device_buffer allocate(std::uint64_t bytes) {
  void* pointer = nullptr;
  if (core::allocate_device(&pointer, bytes) != cudaSuccess)
    throw failure(fmt::format("there is no room for {} bytes", bytes));
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  return {address, core::state().device.memory().find(address)->host};
}

bool uses_dynamic_shared(const executor::kernel& code) {
  return std::ranges::any_of(code.module->variables(), [&](const ptx::variable& variable) {
    return variable.is_extern && variable.space == ptx::state_space::shared &&
           std::ranges::any_of(code.sites, [&](const executor::instruction_site& site) {
             return std::ranges::count(site.instruction->operands, variable.name, &ptx::operand::name) != 0;
           });
  });
}

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("_-+=:,./").find(each) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string result = "'";
  for (const char each : word) result += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return result + "'";
}

// Checks the whole command line, and mends what is wrong in it for the sake of the error message.
class launch_builder {
 public:
  launch_builder(core::kernel& kernel, const request& asked)
      : kernel_(kernel), command_(asked.command), mended_(asked.options) {
    mend(mended_.grid, "4", [&] { launch_.grid = parse_extent("--grid", mended_.grid, support::gpu::max_grid); });
    add_block();
    add_shared();
    add_arguments();
  }

  // Throws failure if anything was wrong.
  cudaError_t launch() {
    if (!problems_.empty()) throw failure(complaint());
    std::vector<void*> pointers;
    pointers.reserve(values_.size());
    for (std::vector<std::byte>& each : values_) pointers.push_back(each.data());
    launch_.kernel = &kernel_;
    launch_.arguments = pointers.data();
    const cudaError_t status = core::submit_launch(launch_, nullptr);
    return status != cudaSuccess ? status : core::synchronize();
  }

 private:
  template <class Check>
  void mend(std::string& value, const std::string& replacement, Check check, const std::string& context = {}) {
    try {
      check();
    } catch (const failure& problem) {
      problems_.push_back(context + problem.what());
      value = replacement;
    }
  }

  void add_block() {
    constexpr int usual_threads = 256;
    cudaFuncAttributes attributes{};
    core::get_kernel_attributes(kernel_, &attributes);
    const int limit = attributes.maxThreadsPerBlock;
    std::vector<std::uint32_t> required = kernel_.code().source->required_threads;
    const std::string usual =
        required.empty() ? std::to_string(std::min(usual_threads, limit)) : fmt::to_string(fmt::join(required, ","));
    if (!required.empty()) required.resize(3, 1);
    mend(mended_.block, usual, [&] {
      const dim3 block = launch_.block = parse_extent("--block", mended_.block, support::gpu::max_block);
      if (!required.empty() && required != std::vector{block.x, block.y, block.z}) {
        throw failure("this kernel requires --block " + usual);
      }
      if (static_cast<int>(block.x * block.y * block.z) <= limit) return;
      throw failure(fmt::format("a block of this kernel has at most {} threads, of {} registers each", limit,
                                attributes.numRegs));
    });
  }

  void add_shared() {
    constexpr std::uint32_t usual_bytes = 16384;
    const std::uint32_t most = core::state().gpu.max_shared_bytes() - kernel_.footprint().shared_bytes;
    kernel_.max_dynamic_shared_bytes = most;
    launch_.shared_bytes = mended_.shared_bytes.value_or(0);
    if (mended_.shared_bytes ? launch_.shared_bytes > most : uses_dynamic_shared(kernel_.code())) {
      problems_.push_back(fmt::format("--shared must give the bytes of dynamic shared memory, at most {}", most));
      mended_.shared_bytes = std::min(usual_bytes, most);
    }
  }

  void add_arguments() {
    const std::vector<parameter> wanted = parameters_of(*kernel_.code().source);
    std::vector<std::string>& given = mended_.arguments;
    if (given.size() != wanted.size()) {
      problems_.push_back(fmt::format("the kernel takes {} argument{}, and has {} --arg", wanted.size(),
                                      wanted.size() == 1 ? "" : "s", given.size()));
    }
    given.resize(std::min(given.size(), wanted.size()));
    for (std::size_t i = 0; i < given.size(); ++i) {
      const std::span slot = values_.emplace_back(wanted[i].bytes);
      mend(
          given[i], plausible_argument(wanted[i]), [&] { make_argument(given[i], wanted[i], slot, allocate); },
          fmt::format("argument {} ({}) cannot be '{}': ", i + 1, wanted[i].declared, given[i]));
    }
    while (given.size() < wanted.size()) given.push_back(plausible_argument(wanted[given.size()]));
  }

  [[nodiscard]] std::string complaint() const {
    std::vector<std::string> words = command_;
    words.insert(words.end(), {"--kernel", mended_.name, "--grid", mended_.grid, "--block", mended_.block});
    if (mended_.shared_bytes) words.insert(words.end(), {"--shared", std::to_string(*mended_.shared_bytes)});
    for (const std::string& each : mended_.arguments) words.insert(words.end(), {"--arg", each});
    std::string message, command;
    for (const std::string& each : problems_)
      message += fmt::format("{}{}\n", message.empty() ? "" : "warpmem: ", support::printable(each));
    for (const std::string& each : words) command += " " + quoted_for_shell(each);
    return fmt::format("{}The kernel is\n  {}\nTry, with sizes and values that suit it:\n {}", message,
                       support::printable(ptx::demangle(kernel_.name)), support::printable(command));
  }

  core::kernel& kernel_;
  std::vector<std::string> command_;
  launch_options mended_;
  std::vector<std::string> problems_;
  core::launch_request launch_;
  std::vector<std::vector<std::byte>> values_;  // of the parameters
};

cudaError_t launch_requested(const std::string& request_file) {
  const std::optional<request> asked = support::from_bytes<request>(support::contents_of(request_file));
  if (!asked) throw failure("this program is for `warpmem explain --kernel` to start");
  core::module code(asked->code);
  core::kernel kernel{&code, asked->kernel, {}};
  return launch_builder(kernel, *asked).launch();
}

}  // namespace
}  // namespace warpmem::lone

int main(int argc, char** argv) {
  using namespace warpmem;
  const cudaError_t status = core::enter([&] { return lone::launch_requested(argc == 2 ? argv[1] : ""); });
  return status == cudaSuccess ? 0 : support::exit_status::error;
}
