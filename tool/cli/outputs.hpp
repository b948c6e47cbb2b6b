// What the commands that run a program share: its folder, its report files and its last words.
#pragma once

#include <deque>

#include "cli/program.hpp"
#include "cli/report_file.hpp"
#include "render/report.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {

// An interrupt waits until the folder is gone.
struct workspace {
  support::deferred_interrupts interrupts;
  support::temporary_folder folder;
};

// The reports that the user asked for beside the terminal's. `Parts` are what their formats take.
template <class... Parts>
class outputs {
 public:
  enum kind : bool { files, streams };
  struct request {
    const char* flag = nullptr;
    std::string path;  // empty for none
    void (*format)(Parts..., const render::text_sink&) = nullptr;
  };

  // `inputs` may name files that are read, apart from the program's own.
  outputs(const program_options& program, std::vector<std::string> inputs, const std::array<request, 3>& requests) {
    inputs.insert(inputs.end(), program.inputs.begin(), program.inputs.end());
    inputs.insert(inputs.end(), program.arguments.begin(), program.arguments.end());
    for (const request& each : requests) {
      if (each.path.empty()) continue;
      const output& added = outputs_.emplace_back(each, inputs);
      for (const output& other : outputs_) {
        if (&other != &added && other.file.is_same_as(added.file))
          throw support::failure(fmt::format("{} and {} name the same file", other.flag, added.flag));
      }
    }
  }

  void check_unread() const {
    for (const output& each : outputs_) each.file.check_unread();
  }

  // One that fails adds to `problems`, and does not lose the others.
  void write(kind wanted, Parts... parts, std::vector<std::string>& problems) const {
    for (const output& each : outputs_) {
      if (each.file.is_stream() != (wanted == streams)) continue;
      try {
        each.file.write([&](const render::text_sink& sink) { each.format(parts..., sink); });
      } catch (const support::failure& problem) {
        problems.emplace_back(problem.what());
      }
    }
  }

 private:
  struct output {
    output(const request& asked, const std::vector<std::string>& inputs)
        : file(asked.path, inputs), flag(asked.flag), format(asked.format) {}
    report_file file;
    const char* flag;
    decltype(request::format) format;
  };
  std::deque<output> outputs_;
};

inline void close_run(const support::run_outcome& outcome) {
  for (const std::string& remark : render::closing_remarks(outcome)) support::print_message(remark);
  if (outcome.interrupt != 0) throw support::interrupted{outcome.interrupt, outcome.status};
}

}  // namespace warpmem::cli
