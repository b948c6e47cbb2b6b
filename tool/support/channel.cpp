#include "support/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "support/serial.hpp"

namespace warpmem::support {
namespace {

int new_socket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

// `action` is bind or connect. A socket's path has about 100 bytes at most, so it names the folder by a descriptor.
bool attach(decltype(connect) action, int socket, const std::filesystem::path& folder) {
  const descriptor place(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  sockaddr_un address{AF_UNIX, {}};
  std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", place.get());
  return TEMP_FAILURE_RETRY(action(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return shutdown(socket, SHUT_WR) == 0;
}

std::string receive_all(int socket) {
  std::string bytes;
  std::array<char, 4096> part{};  // small, since a program's thread may have little stack
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(socket, part.data(), part.size()));
    if (size <= 0) return bytes;
    bytes.append(part.data(), size);
  }
}

std::optional<std::string> send_and_wait(const std::filesystem::path& folder, const message& sent) {
  const descriptor socket(new_socket());
  if (!attach(connect, socket.get(), folder) || !send_all(socket.get(), to_bytes(sent))) return std::nullopt;
  return receive_all(socket.get());
}

}  // namespace

bool tell(const std::filesystem::path& folder, const message& news) { return send_and_wait(folder, news).has_value(); }

std::optional<assembly> ask(const std::filesystem::path& folder, const assembly_request& request) {
  return from_bytes<assembly>(send_and_wait(folder, request).value_or(""));
}

listener::listener(const std::filesystem::path& folder) : socket_(new_socket()) {
  if (!attach(bind, source(), folder) || listen(source(), SOMAXCONN) != 0) {
    throw failure("cannot make a socket in " + folder.string() + ": " + std::strerror(errno));
  }
}

incoming_call::incoming_call(const listener& from) : socket_(accept4(from.source(), nullptr, nullptr, SOCK_CLOEXEC)) {}

std::optional<message> incoming_call::read() const { return from_bytes<message>(receive_all(socket_.get())); }

void incoming_call::answer(const assembly& result) const { send_all(socket_.get(), to_bytes(result)); }

}  // namespace warpmem::support
