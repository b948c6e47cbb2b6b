// Compiles the user's sources. nvcc builds shell commands from its arguments and does not escape them, so any path or
// macro that a shell would interpret is handed over through a file instead.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "cli/program.hpp"
#include "ptx/module.hpp"
#include "support/closed_libraries.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;
using support::failure;

// nvcc also splits the value of a flag at commas.
bool is_unsafe(const std::string& text) { return text.find_first_of("\"'`$\\,\n") != std::string::npos; }

// For a path that #include cannot spell.
void copy_under_own_name(const std::string& path, const fs::path& copy) {
  std::ofstream out(copy);
  out << "#line 1 \"" << ptx::escaped_path(path);
  const std::string text = support::contents_of(path);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  out << "\"\n" << text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

class command_builder {
 public:
  explicit command_builder(fs::path scratch) : scratch_(std::move(scratch)) {}

  void add_input(const std::string& input) {
    if (!fs::is_regular_file(input)) {
      throw failure("there is no file " + input +
                    (is_source_file(input) ? "" : ". A program's own arguments go after --"));
    }
    const std::string path = fs::canonical(input);
    if (!is_unsafe(path) && !is_unsafe(input)) return words.push_back(input.starts_with('-') ? "./" + input : input);
    const fs::path stand_in = fresh_name().replace_extension(fs::path(input).extension());
    if (!is_source_file(input)) {
      fs::copy_file(path, stand_in);
    } else if (path.find_first_of("\"\n") == std::string::npos) {
      std::ofstream(stand_in) << "#include \"" << path << "\"\n";
    } else {
      copy_under_own_name(path, stand_in);
      add_link("-I", fs::path(path).parent_path());
    }
    words.push_back(stand_in);
  }

  void add_flag(const std::string& flag) {
    const std::string kind = flag.substr(0, 2), value = flag.substr(kind.size());
    const std::string name = flag.substr(0, flag.find('=') + 1), path = flag.substr(name.size());
    if ((kind == "-I" || kind == "-L") && needs_link(value)) {
      add_link(kind, value);
    } else if ((name == "-isystem=" || name == "-include=") && needs_link(path)) {
      add_link(name, path);
    } else if (kind == "-D" && is_unsafe(value)) {
      const fs::path header = fresh_name();
      const std::size_t equals = value.find('=');
      std::ofstream(header) << "#define " << value.substr(0, equals) << ' '
                            << (equals == std::string::npos ? "1" : value.substr(equals + 1)) << '\n';
      words.insert(words.end(), {"-include", header});
    } else {
      words.push_back(flag);
    }
  }

  std::vector<std::string> words;

 private:
  // A value with a comma that names nothing is a list.
  static bool needs_link(const std::string& value) {
    std::error_code unreadable;
    return is_unsafe(value) && (value.find_first_of("\"'`$\\\n") != std::string::npos || fs::exists(value, unreadable));
  }

  [[nodiscard]] fs::path fresh_name() const { return scratch_ / ("input" + std::to_string(words.size())); }

  void add_link(const std::string& flag, const fs::path& path) {
    const fs::path link = fresh_name();
    fs::create_symlink(fs::absolute(path), link);
    words.push_back(flag + link.string());
  }

  fs::path scratch_;
};

// The fixes that `explain` names are library calls, so the headers beside the tool are searched after all of the
// user's.
void offer_library(support::environment& variables) {
  std::error_code missing;
  const fs::path folder = fs::canonical(own_prefix() / "include" / "warpmem", missing).parent_path();
  // The compiler searches this one already, and naming it would upset the order of its own.
  if (missing || folder == "/usr/include") return;
  const char* inherited = std::getenv("CPLUS_INCLUDE_PATH");
  variables["CPLUS_INCLUDE_PATH"] =
      (inherited != nullptr && *inherited != 0 ? inherited + std::string(":") : "") + folder.string();
}

// The libraries whose functions the linker missed. A command line that is typed from memory often lacks them.
std::vector<std::string> missing_libraries(const std::string& messages) {
  const auto is_missed = [&](std::string_view prefix) {
    return messages.find(fmt::format("undefined reference to `{}", prefix)) != std::string::npos;
  };
  std::vector<std::string> flags;
  for (const support::closed_library& each : support::closed_libraries) {
    if (is_missed(each.prefix)) flags.push_back(fmt::format("-l{}", each.prefix));
  }
  if (is_missed("cublasLt")) flags.emplace_back("-lcublasLt");
  if (is_missed("nvrtc")) flags.emplace_back("-lnvrtc");
  if (std::ranges::any_of(std::string_view("CDEFGIKLMOPST"),
                          [&](char c) { return is_missed(std::string("cu") + c); })) {
    flags.emplace_back("-lcuda");
  }
  return flags;
}

}  // namespace

bool needs_compiling(const program_options& options) {
  const auto names_language = [](const std::string& flag) { return flag.starts_with("-x="); };
  const fs::path first = options.inputs.at(0);
  const bool is_object = first.extension() == ".o" || first.extension() == ".a";
  return is_source_file(first) || is_object || std::ranges::any_of(options.nvcc_flags, names_language);
}

bool is_source_file(const fs::path& path) {
  constexpr std::string_view extensions[] = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::find(extensions, path.extension().string()) != std::end(extensions);
}

fs::path find_nvcc() {
  if (const auto found = support::find_on_path("nvcc")) return *found;
  // The last is set by the command of a wheel.
  const char* const homes[] = {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda",
                               std::getenv("WARPMEM_WHEEL_TOOLKIT")};
  for (const char* home : homes) {
    if (home != nullptr && exists(fs::path(home) / "bin" / "nvcc")) return fs::path(home) / "bin" / "nvcc";
  }
  throw failure(
      "nvcc is needed to compile a source file, and it is not on PATH. Install the CUDA toolkit, 12.4 or later");
}

// The one beside nvcc comes first, since an older one may not read its PTX.
fs::path find_ptxas() {
  try {
    std::error_code ignored;
    fs::path beside = fs::canonical(find_nvcc(), ignored).parent_path() / "ptxas";
    if (access(beside.c_str(), X_OK) == 0) return beside;
  } catch (const failure&) {  // NOLINT(bugprone-empty-catch): a built program needs no nvcc
  }
  const std::optional<fs::path> found = support::find_on_path("ptxas");
  return found ? fs::absolute(*found) : fs::path();
}

void compile(const program_options& options, const std::vector<std::string>& extra_flags, const fs::path& output) {
  const support::temporary_folder scratch;
  command_builder command(scratch.path());
  // PTX alone is asked for, which saves ptxas's time.
  const std::string architecture = "compute_" + target{options.gpu, options.is_specific}.suffix();
  command.words = {find_nvcc(), "-arch=" + architecture, "--extended-lambda", "-o", output};
  if (std::ranges::count(options.nvcc_flags, "-G") == 0) command.add_flag("-lineinfo");
  command.words.insert(command.words.end(), extra_flags.begin(), extra_flags.end());
  for (const std::string& input : options.inputs) command.add_input(input);
  for (const std::string& flag : options.nvcc_flags) command.add_flag(flag);
  // NVIDIA's wheels have the runtime under its soname alone, where the linker does not look.
  if (const fs::path runtime = find_nvcc().parent_path() / "../lib/libcudart.so.13"; exists(runtime)) {
    create_symlink(absolute(runtime), scratch.path() / "libcudart.so");
    command.words.push_back("-L" + scratch.path().string());
  }

  const fs::path log = scratch.path() / "nvcc.log";
  support::environment variables{{"TMPDIR", scratch.path()}};
  offer_library(variables);
  int result = support::run_process(command.words, {variables, log, log});
  if (const std::vector<std::string> missing = missing_libraries(support::contents_of(log)); !missing.empty()) {
    command.words.insert(command.words.end(), missing.begin(), missing.end());
    result = support::run_process(command.words, {variables, log, log});
  }
  std::ifstream messages(log);
  for (std::string line; std::getline(messages, line);) {
    // ptxas says so of any limit when it only checks PTX, and the limit does apply later.
    if (!line.starts_with("ptxas warning : Too big maxrregcount"))
      std::cerr << support::printable(line, support::line_ends::kept) << '\n';
  }
  if (result != 0) throw failure("nvcc could not compile " + options.inputs.front());
}

}  // namespace warpmem::cli
