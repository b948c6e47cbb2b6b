#include "render/report.hpp"

namespace warpmem::render {

std::string rule_list() {
  std::string text;
  for (const rules::rule* each : rules::all()) text += fmt::format("{:<23}{}\n", each->name, each->summary);
  return text + "\n`warpmem rules NAME` explains one, with code before and after its fix.\n";
}

std::string rule_page(const rules::rule& which) {
  return fmt::format(
      "{0}: {1}\n\n{2}\n\n{3}\nTo silence it on one line, add there or on the line above: // warpmem: allow({0})\n",
      which.name, which.summary, which.explanation, rules::example_of(which));
}

}  // namespace warpmem::render
