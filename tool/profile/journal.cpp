#include "profile/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "support/failure.hpp"
#include "support/files.hpp"
#include "support/serial.hpp"

// In each of these, the structured binding stops the build if a member is missed.
namespace warpmem::model {

void serialize(auto& archive, spacing& value) {
  auto& [kind, stride] = value;
  archive(kind, stride);
}

void serialize(auto& archive, request& value) {
  auto& [active, width, addresses, moves_matrices] = value;
  archive(active, width, addresses, moves_matrices);
}

}  // namespace warpmem::model

namespace warpmem::profile {

void serialize(auto& archive, settings& value) {
  auto& [only, launches, sample_blocks, stop_after, card, names_card, is_cold, keeps_going] = value;
  archive(only, launches, sample_blocks, stop_after, card, names_card, is_cold, keeps_going);
}

void serialize(auto& archive, location& value) {
  auto& [file, line, column] = value;
  archive(file, line, column);
}

void serialize(auto& archive, counts& value) {
  auto& [requests, lanes, cost, ideal] = value;
  archive(requests, lanes, cost, ideal);
}

void serialize(auto& archive, instruction& value) {
  auto& [at, ptx_line, text, widths, traffic, distinct_sectors] = value;
  archive(at, ptx_line, text, widths, traffic, distinct_sectors);
}

void serialize(auto& archive, record& value) {
  auto& [bytes, instructions, own_instructions] = value;
  archive(bytes, instructions, own_instructions);
}

void serialize(auto& archive, array_extent& value) {
  auto& [address, bytes, is_on_host] = value;
  archive(address, bytes, is_on_host);
}

void serialize(auto& archive, timing& value) {
  auto& [card, spread, rest, deferred, predicted, doubt] = value;
  archive(card, spread, rest, deferred, predicted, doubt);
}

void serialize(auto& archive, access& value) {
  auto& [at, inlined_into, is_in_warpmem, space, kind, width, traffic, distinct_sectors, doubt, spacing, neighbours,
         walks, straddling, worst, worst_shift, array, lines, bursts, repeats, turns, copies_parameter, asked,
         instructions] = value;
  archive(at, inlined_into, is_in_warpmem, space, kind, width, traffic, distinct_sectors, doubt, spacing, neighbours,
          walks, straddling, worst, worst_shift, array, lines, bursts, repeats, turns, copies_parameter, asked,
          instructions);
}

void serialize(auto& archive, total& value) {
  auto& [amount, is_estimate] = value;
  archive(amount, is_estimate);
}

void serialize(auto& archive, resources& value) {
  auto& [is_known, registers, stack_frame, spill_stores, spill_loads] = value;
  archive(is_known, registers, stack_frame, spill_stores, spill_loads);
}

void serialize(auto& archive, launch& value) {
  auto& [kernel, at, is_triton, index, grid, block, blocks_run, is_sampled, completed, target, compiled, remarks,
         accesses, removed, distinct_sectors, totals, time] = value;
  archive(kernel, at, is_triton, index, grid, block, blocks_run, is_sampled, completed, target, compiled, remarks,
          accesses, removed, distinct_sectors, totals, time);
}

namespace {

constexpr const char* settings_file = "recording";
constexpr const char* launches_file = "launches";

// An entry's size stands before and after it. A process that is killed while it writes leaves one where they differ.
using entry_size = std::uint32_t;
constexpr entry_size max_entry_bytes = 1 << 30;

std::string make_entry(const launch& ended) {
  const std::string body = support::to_bytes(ended);
  const std::string size = support::to_bytes(static_cast<entry_size>(body.size()));
  return size + body + size;
}

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(count)).gcount());
  return bytes;
}

std::optional<launch> read_entry(std::istream& file) {
  const std::string header = read_bytes(file, sizeof(entry_size));
  const std::optional<entry_size> size = support::from_bytes<entry_size>(header);
  if (!size || *size > max_entry_bytes) return std::nullopt;
  std::string body = read_bytes(file, *size);
  if (read_bytes(file, sizeof(entry_size)) != header) return std::nullopt;
  return support::from_bytes<launch>(std::move(body));
}

}  // namespace

journal::journal(const std::filesystem::path& folder, const settings& chosen) {
  support::write_whole_file(folder / settings_file, support::to_bytes(chosen));
  support::write_whole_file(folder / launches_file, "");
  file_.open(folder / launches_file, std::ios::binary);
}

void journal::read(const std::function<void(const launch&, std::size_t)>& visit) {
  file_.clear();
  file_.seekg(0);
  for (std::size_t position = 0; position < count_; ++position) {
    const std::optional<launch> next = read_entry(file_);
    if (!next) {
      count_ = position;
      return;
    }
    visit(*next, position);
  }
}

std::optional<settings> recording_settings(const std::filesystem::path& folder) {
  return support::from_bytes<settings>(support::contents_of(folder / settings_file));
}

void append_to_journal(const std::filesystem::path& folder, const launch& ended) {
  const std::string entry = make_entry(ended);
  const support::descriptor file(open((folder / launches_file).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) return;  // the process has outlived the command
  // One write, so that the entries of a program's child processes do not mix.
  if (write(file.get(), entry.data(), entry.size()) != static_cast<ssize_t>(entry.size())) {
    throw support::failure("cannot record a launch in " + folder.string() + ". Is its disk full?");
  }
}

}  // namespace warpmem::profile
