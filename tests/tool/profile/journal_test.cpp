#include "profile/journal.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"

namespace warpmem::profile {
namespace {

TEST(Journal, KeepsWhatCameBeforeAnEntryThatIsCutShort) {
  const support::temporary_folder folder;
  const std::filesystem::path file = folder.path() / "launches";
  for (const std::size_t kept_bytes : {0, 2, 20, 100}) {
    journal reader(folder.path(), {});
    launch entry;
    entry.kernel = "not UTF-8: \xff";
    append_to_journal(folder.path(), entry);
    const std::size_t first_bytes = file_size(file);
    append_to_journal(folder.path(), entry);
    resize_file(file, first_bytes + kept_bytes);
    // Another process goes on writing.
    append_to_journal(folder.path(), entry);

    std::vector<std::string> kernels;
    reader.read([&](const launch& each, std::size_t) { kernels.push_back(each.kernel); });
    EXPECT_EQ(kernels, std::vector(kept_bytes == 0 ? 2 : 1, entry.kernel)) << kept_bytes;
  }
}

}  // namespace
}  // namespace warpmem::profile
