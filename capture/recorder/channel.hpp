// The socket to `warpwise record`. A crash loses nothing that was sent or posted.
#pragma once

#include <optional>
#include <string_view>

#include "frontends/recording/wire.hpp"

namespace warpwise::recorder {

bool open_channel();
// False in a forked child, which must not speak on its parent's socket, and once the other side has gone.
bool is_connected();

// Messages of any thread stay whole.
void send(wire::Kind kind, std::string_view body, std::string_view more = {});
void send_framed(std::string_view messages);
// These go with the next that are sent, or when the process ends.
void post_framed(std::string_view messages);
std::optional<wire::Message> receive();

}  // namespace warpwise::recorder
