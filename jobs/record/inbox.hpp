// The recorder's messages, received many to a system call.
#pragma once

#include <optional>
#include <string>

#include "frontends/recording/wire.hpp"
#include "support/descriptor.hpp"

namespace warpwise::inline jobs {

class Inbox {
 public:
  explicit Inbox(int socket) : socket_(socket), outbox_(receive_descriptor(socket)) {}

  // Waits for one. Empty if the other side has gone, even in the middle of a message.
  std::optional<wire::Message> receive();
  // Whether some of the next has come, which poll() would not tell.
  [[nodiscard]] bool has_more() const { return taken_ < filled_; }

 private:
  bool take(char* into, std::size_t bytes);
  bool refill();
  void read_outbox();

  int socket_;
  Descriptor outbox_;
  std::uint64_t received_ = 0;
  std::string buffer_ = std::string(1 << 18, '\0');
  std::size_t taken_ = 0, filled_ = 0;
};

}  // namespace warpwise::inline jobs
