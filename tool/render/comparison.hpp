// `warpmem compare`: what changed for each kernel between two JSON reports.
#pragma once

#include <optional>
#include <string>

namespace warpmem::render {

struct comparison {
  std::string text;
  bool is_over_limit = false;
};

// The first two are paths, and `limit` is a growth in percent. Throws failure.
comparison compare(const std::string& before, const std::string& after, std::optional<double> limit);

}  // namespace warpmem::render
