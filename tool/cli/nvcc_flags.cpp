#include "cli/nvcc_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

// Names are without their dashes, and separated by spaces. Flags that are not here are passed on as they are.

// The long names of the flags that the tool looks at, each with its short name.
constexpr std::pair<std::string_view, std::string_view> short_names[] = {
    {"include-path", "I"},
    {"define-macro", "D"},
    {"undefine-macro", "U"},
    {"library-path", "L"},
    {"library", "l"},
    {"optimize", "O"},
    {"system-include", "isystem"},
    {"pre-include", "include"},
    {"gpu-architecture", "arch"},
    {"gpu-code", "code"},
    {"generate-code", "gencode"},
    {"relocatable-device-code", "rdc"},
    {"device-debug", "G"},
    {"device-c", "dc"},
};

// Their value may follow with no space or equals sign.
constexpr std::string_view joined_flags = "I D U L l O";

// Their value may be the next word.
constexpr std::string_view valued_flags =
    "I D U L l O isystem include arch code gencode rdc o output-file odir output-directory ccbin compiler-bindir arbin "
    "archiver-binary ldir libdevice-directory target-dir target-directory opt-info optimization-info Ofc Ofast-compile "
    "dopt ftemplate-backtrace-limit ftemplate-depth Xcompiler compiler-options Xlinker linker-options Xarchive "
    "archive-options Xptxas ptxas-options Xnvlink nvlink-options Xcudafe Xcicc Xfatbin t threads split-compile "
    "split-compile-extended fdevice-time-trace keep-dir time run-args MT dependency-target-name MF dependency-output "
    "maxrregcount Werror diag-error diag-suppress diag-warn jtd jump-table-density frandom-seed sanitize optf "
    "options-file cudart cudadevrt x std m machine static-global-template-stub device-entity-has-hidden-visibility e "
    "entries ftz prec-div prec-sqrt fmad default-stream qpp-config hls host-linker-script brief-diag brief-diagnostics "
    "device-stack-protector compress-mode";

// They choose what is made and where it goes, which is the tool's to say.
constexpr std::string_view dropped_flags =
    "o output-file odir output-directory cudart lcudart_static c compile dw device-w dlink device-link link lib run "
    "shared ptx cubin fatbin cuda ltoir E preprocess M generate-dependencies MM generate-nonsystem-dependencies MD "
    "generate-dependencies-with-compile MMD generate-nonsystem-dependencies-with-compile MP "
    "generate-dependency-targets MT dependency-target-name MF dependency-output dlto dlink-time-opt lto gen-opt-lto "
    "lineinfo generate-line-info";

bool is_among(std::string_view names, std::string_view name) {
  return fmt::format(" {} ", names).find(fmt::format(" {} ", name)) != std::string::npos;
}

// Each sm_NN, compute_NN or lto_NN in a flag's value.
std::vector<std::pair<unsigned, bool>> architectures_in(std::string_view text) {
  std::vector<std::pair<unsigned, bool>> found;
  for (std::size_t at = 0; (at = text.find('_', at)) != std::string_view::npos;) {
    unsigned number = 0;
    const char *end = text.data() + text.size(), *stop = std::from_chars(text.data() + ++at, end, number).ptr;
    if (number != 0) found.emplace_back(number, stop != end && *stop == 'a');
  }
  return found;
}

}  // namespace

std::optional<target> find_target(std::string_view text) {
  for (const support::gpu& each : support::gpus) {
    for (const target candidate : {target{&each, false}, target{&each, each.has_specific_target()}}) {
      if (text == "sm_" + candidate.suffix()) return candidate;
    }
  }
  return std::nullopt;
}

std::size_t nvcc_flag_reader::read(std::span<const std::string> words) {
  const std::string& word = words[0];
  const std::size_t start = word.starts_with("--") ? 2 : 1, equals = word.find('=');
  std::string name = word.substr(start, equals - start);
  for (const auto& [long_name, short_name] : short_names) {
    if (name == long_name) name = short_name;
  }
  if (!is_among(valued_flags, name)) {
    if (name == "G" || name == "dc") {
      options_.nvcc_flags.emplace_back(name == "G" ? "-G" : "-rdc=true");
    } else if (!is_among(dropped_flags, name)) {
      options_.nvcc_flags.push_back(word);
    }
    return 1;
  }
  if (equals == std::string::npos && words.size() == 1) throw support::failure(word + " needs a value");
  const std::string value = equals != std::string::npos ? word.substr(equals + 1) : words[1];
  const bool is_renamed = name != word.substr(start, equals - start);
  add(is_renamed || name == "rdc" || name == "x" ? "-" + name : word.substr(0, equals), value);
  return equals != std::string::npos ? 1 : 2;
}

void nvcc_flag_reader::add(const std::string& flag, const std::string& value) {
  const std::string name = flag.substr(flag.find_first_not_of('-'));
  if (name == "arch" || name == "code" || name == "gencode") {
    const auto named = architectures_in(value);
    if (named.empty() && !is_among("native all all-major", value)) {
      throw support::failure(fmt::format("{} {} names no architecture, such as sm_90", flag, value));
    }
    architectures_.insert(architectures_.end(), named.begin(), named.end());
  } else if (name == "run-args") {
    std::istringstream list(value);
    for (std::string each; std::getline(list, each, ',');) options_.arguments.push_back(each);
  } else if (!is_among(dropped_flags, name) && !is_among(dropped_flags, name + value)) {
    options_.nvcc_flags.push_back(flag + (is_among(joined_flags, name) ? "" : "=") + value);
  }
}

std::optional<target> nvcc_flag_reader::chosen_target() const {
  if (architectures_.empty()) return std::nullopt;
  // The newest that can be emulated, or else the oldest.
  const auto rank = [](const std::pair<unsigned, bool>& each) {
    const bool is_too_new = each.first > support::gpus.back().architecture;
    return std::pair(is_too_new ? -static_cast<long>(each.first) : static_cast<long>(each.first), each.second);
  };
  const auto [number, is_specific] = std::ranges::max(architectures_, {}, rank);
  const auto* nearest = std::ranges::lower_bound(support::gpus, number, {}, &support::gpu::architecture);
  if (nearest == support::gpus.end()) --nearest;
  if (nearest->architecture == number) return target{nearest, is_specific && nearest->has_specific_target()};
  support::print_message(fmt::format("sm_{} cannot be emulated, so this is for sm_{}", number, nearest->architecture));
  return target{nearest, false};
}

}  // namespace warpmem::cli
