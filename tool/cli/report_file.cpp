#include "cli/report_file.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "support/failure.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;

// Reading through mmap makes no event, so opening counts.
constexpr std::uint32_t read_events = IN_ACCESS | IN_OPEN;

bool names_stream(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = path.lexically_normal().parent_path();
  return is_other(path, ignored) || folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

// Also through a link whose target does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  std::error_code ignored;
  path = absolute(path);
  for (int i = 0; i < max_links && is_symlink(path, ignored); ++i) path = path.parent_path() / read_symlink(path);
  const fs::path resolved = weakly_canonical(path, ignored);
  return resolved.empty() ? path : resolved;
}

bool has_source_name(const fs::path& path) {
  constexpr const char* extensions[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",   ".hh", ".hpp",
                                        ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".ptx", ".py"};
  const auto matches = [&](const char* each) { return strcasecmp(path.extension().c_str(), each) == 0; };
  return std::ranges::any_of(extensions, matches);
}

// A path may also follow `=` or `:`, as in --input=data.bin and file:data.bin.
bool names_file(std::string_view word, const fs::path& file) {
  std::error_code ignored;
  while (!fs::equivalent(word, file, ignored)) {
    const std::size_t separator = word.find_first_of("=:");
    if (separator == std::string_view::npos) return false;
    word.remove_prefix(separator + 1);
  }
  return true;
}

bool is_read_only(const fs::path& file) {
  // The superuser may write to anything, so the mode counts too.
  constexpr auto writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return (status(file).permissions() & writable) == fs::perms::none || access(file.c_str(), W_OK) != 0;
}

bool holds_report(const fs::path& file) {
  constexpr std::size_t enough = 512;
  std::string start(enough, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), enough);
  return render::starts_report(start);
}

}  // namespace

report_file::report_file(fs::path path, const std::vector<std::string>& inputs)
    : path_(std::move(path)), is_stream_(names_stream(path_)) {
  target_ = is_stream_ ? path_ : follow_links(path_);
  std::error_code ignored;
  if (is_directory(target_, ignored)) refuse("it is a folder");
  if (access((is_stream_ ? target_ : target_.parent_path()).c_str(), W_OK) != 0) refuse(std::strerror(errno));
  if (is_stream_) return;
  if (has_source_name(path_) || has_source_name(target_)) refuse("it is a source file");
  if (!exists(target_)) return;
  check_replaceable(inputs);
  // An earlier report is no input, and a browser may well read it during the run.
  if (!holds_report(target_)) watch_for_readers();
}

void report_file::check_replaceable(const std::vector<std::string>& inputs) const {
  const auto is_target = [&](const std::string& word) { return names_file(word, target_); };
  if (std::ranges::any_of(inputs, is_target) || is_target("/dev/stdin")) refuse("it is an input of the program");
  if (is_read_only(target_)) refuse("it is read-only");
}

void report_file::watch_for_readers() {
  readers_.emplace(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  inotify_add_watch(readers_->get(), target_.c_str(), read_events);
}

void report_file::check_unread() const {
  inotify_event event{};
  if (!readers_ || read(readers_->get(), &event, sizeof event) <= 0) return;
  // The file's removal is an event too.
  if ((event.mask & read_events) != 0) refuse("it was opened during this run, so it is one of the program's files");
}

bool report_file::is_same_as(const report_file& other) const {
  std::error_code ignored;
  return target_ == other.target_ || (!is_stream_ && !other.is_stream_ && equivalent(target_, other.target_, ignored));
}

void report_file::write(const std::function<void(const render::text_sink&)>& produce) const {
  if (is_stream_) return write_to(target_, "a", produce);
  check_unread();
  const fs::path draft = target_.parent_path() / fmt::format(".warpmem-{}.part", getpid());
  try {
    write_to(draft, "wx", produce);
    if (std::rename(draft.c_str(), target_.c_str()) != 0) refuse(std::strerror(errno));
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void report_file::write_to(const fs::path& file, const char* mode,
                           const std::function<void(const render::text_sink&)>& produce) const {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> out(std::fopen(file.c_str(), mode), std::fclose);
  if (!out) refuse(std::strerror(errno));
  if (!is_stream_ && exists(target_)) permissions(file, status(target_).permissions());
  produce([&](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), out.get()) != text.size()) refuse(std::strerror(errno));
  });
  if (std::fflush(out.get()) != 0) refuse(std::strerror(errno));
}

void report_file::refuse(const std::string& reason) const {
  throw support::failure(fmt::format("cannot write {}: {}", path_.string(), reason));
}

}  // namespace warpmem::cli
