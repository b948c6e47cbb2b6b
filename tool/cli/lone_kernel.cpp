#include "cli/lone_kernel.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "cli/kernel_argument.hpp"
#include "executor/device.hpp"
#include "render/report.hpp"

namespace warpmem::cli {
namespace {

constexpr std::uint32_t max_threads = 1024, max_shared_bytes = 227 * 1024;

std::string compile_to_ptx(const program_options& program) {
  const temporary_folder folder;
  compile(program, {"-ptx"}, folder.path() / "kernel.ptx");
  return contents_of(folder.path() / "kernel.ptx");
}

// A template that nothing launches has no code until something takes its address.
std::string compile_instance(program_options program, const std::string& name) {
  const temporary_folder folder;
  const std::string source = std::filesystem::absolute(program.inputs[0]), wrapper = folder.path() / "instance.cu";
  const bool has_quote = source.find('"') != std::string::npos;
  std::ofstream(wrapper) << fmt::format(
      "#include {}{}{}\nconst void* warpmem_instance = reinterpret_cast<const void*>(&{});\n", has_quote ? '<' : '"',
      source, has_quote ? '>' : '"', name);
  program.inputs = {wrapper};
  return compile_to_ptx(program);
}

// The PTX and the mangled name.
std::pair<std::string, std::string> find_kernel(const program_options& program, const std::string& name) {
  std::string text = compile_to_ptx(program);
  const std::vector<std::string> all = ptx::module(text).kernel_names();
  std::vector<std::string> found = kernels_named(all, name);
  if (found.empty() && name.ends_with('>')) {
    text = compile_instance(program, name);
    const std::vector<std::string> now = ptx::module(text).kernel_names();
    std::ranges::copy_if(now, std::back_inserter(found),
                         [&](const std::string& each) { return std::ranges::count(all, each) == 0; });
  }
  if (found.size() == 1) return {std::move(text), found[0]};
  std::string message =
      fmt::format("{} kernel is called '{}'. ", found.empty() ? "no" : "more than one", render::printable(name));
  message += all.empty() ? "The file has none." : "Give --kernel one of these:";
  for (const std::string& each : found.empty() ? all : found)
    message += "\n  " + render::printable(ptx::demangle(each));
  if (found.empty()) message += "\nA template needs its arguments, as in --kernel 'name<float, 32>'.";
  throw failure(message);
}

executor::extent parse_extent(std::string_view flag, const std::string& text, const executor::extent& limit) {
  if (text.empty()) throw failure(fmt::format("{} is missing", flag));
  executor::extent size;
  const char *at = text.data(), *end = at + text.size();
  for (const auto axis : {&executor::extent::x, &executor::extent::y, &executor::extent::z}) {
    const auto [stop, error] = std::from_chars(at, end, size.*axis);
    if (error != std::errc() || size.*axis == 0 || size.*axis > limit.*axis) break;
    if (stop == end) return size;
    if (*stop != ',' && *stop != 'x') break;
    at = stop + 1;
  }
  throw failure(
      fmt::format("{} takes X, X,Y or X,Y,Z, from 1 to {},{},{}, and not '{}'", flag, limit.x, limit.y, limit.z, text));
}

std::uint32_t thread_limit(const ptx::function& kernel) {
  std::uint64_t limit = kernel.max_threads.empty() ? max_threads : 1;
  for (const std::uint32_t each : kernel.max_threads) limit *= each;
  return std::min<std::uint64_t>(limit, max_threads);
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
  launch_builder(executor::device& device, const executor::kernel& code, lone_kernel_options options)
      : code_(code), mended_(std::move(options)), parameters_(code.parameter_bytes) {
    mend(mended_.grid, "4", [&] { config_.grid = parse_extent("--grid", mended_.grid, {0x7fffffff, 65535, 65535}); });
    const std::uint32_t limit = thread_limit(*code.source);
    mend(mended_.block, std::to_string(std::min(256U, limit)), [&] {
      config_.block = parse_extent("--block", mended_.block, {max_threads, max_threads, 64});
      if (config_.block.count() > limit)
        throw failure(fmt::format("a block of this kernel has at most {} threads", limit));
    });
    config_.dynamic_shared_bytes = mended_.shared_bytes.value_or(0);
    const std::uint32_t room = max_shared_bytes - std::min(code.static_shared_bytes, max_shared_bytes);
    if (mended_.shared_bytes ? config_.dynamic_shared_bytes > room : uses_dynamic_shared(code)) {
      problems_.push_back(fmt::format("--shared must give the bytes of dynamic shared memory, at most {}", room));
      mended_.shared_bytes = std::min(16384U, room);
    }
    add_arguments(device);
  }

  // Throws if anything was wrong.
  void launch(executor::device& device, const program_options& program, executor::observer& recorder) const {
    if (!problems_.empty()) throw failure(complaint(program));
    device.launch(code_, config_, parameters_, std::array{&recorder});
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

  void add_arguments(executor::device& device) {
    const buffer_allocator allocate = [&](std::uint64_t bytes) -> device_buffer {
      const executor::allocation* memory = device.memory().allocate(bytes, executor::memory_kind::device);
      if (memory == nullptr) throw failure(fmt::format("there is no room for {} bytes", bytes));
      return {memory->address, memory->host};
    };
    const std::vector<parameter> wanted = parameters_of(*code_.source);
    std::vector<std::string>& given = mended_.arguments;
    if (given.size() != wanted.size()) {
      problems_.push_back(
          fmt::format("the kernel takes {}, and has {} --arg", rules::amount(wanted.size(), "argument"), given.size()));
    }
    given.resize(std::min(given.size(), wanted.size()));
    for (std::size_t i = 0; i < given.size(); ++i) {
      const auto slot = std::span(parameters_).subspan(code_.parameters[i].offset, wanted[i].bytes);
      mend(
          given[i], plausible_argument(wanted[i]), [&] { make_argument(given[i], wanted[i], slot, allocate); },
          fmt::format("argument {} ({}) cannot be '{}': ", i + 1, wanted[i].declared, given[i]));
    }
    while (given.size() < wanted.size()) given.push_back(plausible_argument(wanted[given.size()]));
  }

  [[nodiscard]] std::string complaint(const program_options& program) const {
    std::vector<std::string> words = {"warpmem", "explain", program.inputs[0]};
    words.insert(words.end(), program.nvcc_flags.begin(), program.nvcc_flags.end());
    if (program.architecture != 0) words.insert(words.end(), {"--arch", fmt::format("sm_{}", program.architecture)});
    words.insert(words.end(), {"--kernel", mended_.name, "--grid", mended_.grid, "--block", mended_.block});
    if (mended_.shared_bytes) words.insert(words.end(), {"--shared", std::to_string(*mended_.shared_bytes)});
    for (const std::string& each : mended_.arguments) words.insert(words.end(), {"--arg", each});
    std::string message, command;
    for (const std::string& each : problems_)
      message += fmt::format("{}{}\n", message.empty() ? "" : "warpmem: ", render::printable(each));
    for (const std::string& each : words) command += " " + quoted_for_shell(each);
    return fmt::format("{}The kernel is\n  {}\nTry, with sizes and values that suit it:\n {}", message,
                       render::printable(ptx::demangle(code_.source->name)), render::printable(command));
  }

  const executor::kernel& code_;
  lone_kernel_options mended_;
  std::vector<std::string> problems_;
  executor::launch_config config_;
  std::vector<std::byte> parameters_;
};

}  // namespace

int run_lone_kernel(const program_options& program, const lone_kernel_options& options,
                    const profile::settings& recording, std::vector<profile::launch>& launches) {
  require_processor();
  if (program.inputs.size() != 1 || !is_source_file(program.inputs[0]) || !program.arguments.empty()) {
    throw failure("--kernel launches a kernel of one source file. To choose among a program's launches, use --only");
  }
  auto [text, name] = find_kernel(program, options.name);
  executor::device device;
  device.settings.threads = program.threads;
  device.settings.max_instructions = program.max_instructions;
  const auto recorder =
      profile::make_recorder(recording, [&](profile::launch result) { launches.push_back(std::move(result)); });
  try {
    launch_builder(device, device.load({std::move(text)}).kernel(name), options).launch(device, program, *recorder);
  } catch (const executor::fault& error) {
    fmt::print(stderr, "warpmem: {}\n", error.what());
    return support::exit_status::fault;
  } catch (const executor::unsupported& error) {
    fmt::print(stderr, "warpmem: {}\n", error.what());
    return support::exit_status::unsupported;
  }
  return 0;
}

}  // namespace warpmem::cli
