// Messages from the user's processes to the command, through a socket in the command's temporary folder. Each has a
// connection of its own, so a program may fork, close its descriptors or be exiting.
#pragma once

#include "support/files.hpp"
#include "support/protocol.hpp"

namespace warpmem::support {

// These return when the command has dealt with the message. They give false or nothing if it cannot be reached.
bool tell(const std::filesystem::path& folder, const message& news);
std::optional<assembly> ask(const std::filesystem::path& folder, const assembly_request& request);

class listener {
 public:
  // Throws failure.
  explicit listener(const std::filesystem::path& folder);
  // Readable when a process is calling.
  [[nodiscard]] int source() const { return socket_.get(); }

 private:
  descriptor socket_;
};

// The command's end of one connection. The sender waits until it is destroyed.
class incoming_call {
 public:
  explicit incoming_call(const listener& from);
  // Nothing if the sender died first.
  [[nodiscard]] std::optional<message> read() const;
  void answer(const assembly& result) const;

 private:
  descriptor socket_;
};

}  // namespace warpmem::support
