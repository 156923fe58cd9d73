#include "capture/recorder/channel.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>

#include "support/descriptor.hpp"

namespace warpwise::recorder {
namespace {

std::atomic<int> channel_socket = -1;
std::mutex sending;
wire::Outbox* outbox = nullptr;

bool share_outbox(int socket) {
  const Descriptor file(::memfd_create("warpwise outbox", MFD_CLOEXEC));
  if (::ftruncate(file.get(), sizeof(wire::Outbox)) != 0) return false;
  void* const memory =
      ::mmap(nullptr, sizeof(wire::Outbox), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return false;
  outbox = new (memory) wire::Outbox;
  return send_descriptor(socket, file.get());
}

// The caller holds `sending`.
bool hold(std::string_view bytes) {
  const std::uint64_t held = outbox->end - outbox->first;
  if (bytes.size() > outbox->bytes.size() - held) return false;
  bytes.copy(outbox->bytes.data() + held, bytes.size());
  outbox->end += bytes.size();
  return true;
}

// Likewise. `first` moves before `end`, so the outbox never seems to hold bytes that went past it.
void send_held_and(std::string_view head, std::string_view tail) {
  if (hold(head)) head = {};
  const std::string_view held(outbox->bytes.data(), outbox->end - outbox->first);
  for (const std::string_view piece : {held, head, tail}) {
    if (!wire::send_bytes(channel_socket, piece)) channel_socket = -1;
  }
  outbox->end = outbox->first = outbox->end + head.size() + tail.size();
}

void send_pieces(std::string_view head, std::string_view tail) {
  if (!is_connected()) return;
  const std::scoped_lock lock(sending);
  send_held_and(head, tail);
}

}  // namespace

bool open_channel() {
  const char* const path = std::getenv(wire::socket_variable);
  if (path == nullptr) return false;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !share_outbox(socket)) {
    ::close(socket);
    return false;
  }
  channel_socket = socket;
  pthread_atfork(nullptr, nullptr, [] { ::close(channel_socket.exchange(-1)); });
  return true;
}

bool is_connected() { return channel_socket >= 0; }

void send(wire::Kind kind, std::string_view body, std::string_view more) {
  send_pieces(wire::framed(kind, body, more.size()), more);
}

void send_framed(std::string_view messages) { send_pieces(messages, {}); }

void post_framed(std::string_view messages) {
  if (!is_connected()) return;
  const std::scoped_lock lock(sending);
  if (!hold(messages)) send_held_and(messages, {});
}

std::optional<wire::Message> receive() { return wire::receive(channel_socket); }

}  // namespace warpwise::recorder
