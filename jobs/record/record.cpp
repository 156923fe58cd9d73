#include "jobs/record/record.hpp"

#include <poll.h>
#include <sys/un.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "frontends/toolkit/toolkit.hpp"
#include "jobs/record/recorded_process.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/foreground.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs {
namespace {

std::vector<std::string> recorder_settings(const std::string& socket_path) {
  std::vector<std::string> folders;
  for (const std::filesystem::path& folder : cupti_folders()) folders.push_back(folder);
  return {"CUDA_INJECTION64_PATH=" + capture_library("libwarpwise_recorder.so"),
          std::string(wire::socket_variable) + "=" + socket_path,
          std::string(wire::cupti_variable) + "=" + join(folders, ":")};
}

int listen_for_recorders(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    throw InputError(path, 0, "it is too long for a socket; set TMPDIR");
  path.copy(address.sun_path, path.size());
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (::bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket, SOMAXCONN) != 0)
    throw InputError(path, 0, "cannot listen there: " + std::generic_category().message(errno));
  return socket;
}

// Returns whether anything came.
bool serve_recorders(int listener, std::list<RecordedProcess>& processes, RecordSession& session,
                     int wait_ms) {
  std::vector<pollfd> sockets{{listener, POLLIN, 0}};
  for (const RecordedProcess& process : processes) sockets.push_back({process.socket(), POLLIN, 0});
  const int ready = ::poll(sockets.data(), sockets.size(), wait_ms);
  auto process = processes.begin();
  for (std::size_t index = 1; index < sockets.size(); ++index) {
    if (sockets[index].revents == 0 || process->serve()) {
      ++process;
      continue;
    }
    process->finish();
    process = processes.erase(process);
  }
  if (sockets.front().revents != 0)
    processes.emplace_back(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), session);
  return ready != 0;
}

int serve_program(ForegroundProgram program, int listener, RecordSession& session) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds flush_period{200}, longest_drain{5000};
  constexpr int wait_ms = 10;
  std::list<RecordedProcess> processes;
  std::optional<int> status;
  for (Clock::time_point flushed = Clock::now(); !status;) {
    const bool is_busy = serve_recorders(listener, processes, session, wait_ms);
    const bool is_due = Clock::now() - flushed > flush_period;
    if (!is_busy || is_due) status = program.exit_status();
    session.log.write_what_is_ready();
    if (!is_due) continue;
    session.log.writer().flush();
    flushed = Clock::now();
  }
  for (const auto end = Clock::now() + longest_drain;
       serve_recorders(listener, processes, session, 0) && Clock::now() < end;) {
  }
  if (!processes.empty())
    session.log.note("A process that the program started outlived it. Its later launches are missing.");
  for (RecordedProcess& process : processes) process.finish();
  return *status;
}

}  // namespace

RecordResult record_program(const RecordRequest& request) {
  std::optional<TemporaryFolder> meeting(std::in_place);
  const std::string socket_path = meeting->file("recorder");
  const Descriptor listener(listen_for_recorders(socket_path));
  const std::vector<std::string> settings = recorder_settings(socket_path);
  // Before an earlier recording is replaced.
  const std::string& name = request.command.at(0);
  const std::optional<std::string> path = name.find('/') == std::string::npos ? find_program(name) : name;
  if (!path || !is_file(*path) || ::access(path->c_str(), X_OK) != 0)
    throw InputError("cannot start " + quote(name) + ": there is no such program");
  RecordSession session{.early_code = EarlyCode(*path),
                        .log = {request.folder, std::filesystem::path(name).filename()}};
  const int status =
      serve_program({request.command, settings, request.output_to_stderr}, listener.get(), session);
  try {
    session.log.write_all();
  } catch (...) {
    session.log.write_all_at_once();
    session.log.note(
        "`record` was stopped before it had found the data of every launch, so some lack theirs.");
    session.log.writer().finish(status);
    meeting.reset();  // a signal ends the process here, without a wait for the workers
    throw;
  }
  for (const std::string& note : session.keeper ? session.keeper->notes() : std::vector<std::string>())
    session.log.note(note);
  session.log.writer().finish(status);
  RecordResult result = session.log.summary();
  result.folder = request.folder;
  result.program = std::filesystem::path(name).filename();
  result.device = session.device;
  result.program_status = status;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(request.folder))
    result.folder_bytes += entry.is_regular_file() ? entry.file_size() : 0;
  result.failure = session.failure;
  return result;
}

}  // namespace warpwise::inline jobs
