#include "jobs/record/inbox.hpp"

#include <unistd.h>

#include <algorithm>

namespace warpwise::inline jobs {

// The recorder has gone, perhaps while it was sending the outbox.
void Inbox::read_outbox() {
  wire::Outbox outbox{};
  if (::pread(outbox_.get(), &outbox, sizeof outbox, 0) != sizeof outbox) return;
  const std::uint64_t first = outbox.first, end = outbox.end;
  if (first > received_ || received_ >= end || end - first > outbox.bytes.size()) return;
  filled_ = end - received_;
  std::copy_n(&outbox.bytes[received_ - first], filled_, buffer_.begin());
}

bool Inbox::refill() {
  ssize_t count = 0;
  do {
    count = ::recv(socket_, buffer_.data(), buffer_.size(), 0);
  } while (count < 0 && errno == EINTR);
  taken_ = 0, filled_ = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  if (filled_ == 0) read_outbox();
  received_ += filled_;
  return filled_ > 0;
}

bool Inbox::take(char* into, std::size_t bytes) {
  do {
    const std::size_t count = buffer_.copy(into, std::min(bytes, filled_ - taken_), taken_);
    taken_ += count, into += count, bytes -= count;
  } while (bytes > 0 && refill());
  return bytes == 0;
}

std::optional<wire::Message> Inbox::receive() {
  wire::Header header;
  if (!take(reinterpret_cast<char*>(&header), sizeof header)) return std::nullopt;
  wire::Message message{header.kind, std::string(header.bytes, '\0')};
  if (!take(message.body.data(), header.bytes)) return std::nullopt;
  return message;
}

}  // namespace warpwise::inline jobs
