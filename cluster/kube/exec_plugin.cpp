#include "cluster/kube/exec_plugin.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "platform/http/base64.h"
#include "platform/json/json.h"
#include "platform/json/quote.h"

namespace snug::kube {

using namespace std::chrono_literals;

namespace {

constexpr std::size_t max_output_bytes = 1 << 20;

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& each) { return each.data(); });
  return pointers;
}

/// A child process whose standard output is read. It is killed if it is still running at destruction.
class Child {
 public:
  Child(std::vector<std::string> arguments, std::vector<std::string> environment, bool share_input) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (!share_input) {
      posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    const int error = ::posix_spawnp(&pid_, arguments.front().c_str(), &actions, nullptr, c_strings(arguments).data(),
                                     c_strings(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (error != 0) {
      ::close(ends[0]);
      throw std::system_error(error, std::generic_category());
    }
    output_ = ends[0];
    ::fcntl(output_, F_SETFL, O_NONBLOCK);
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    ::close(output_);
    if (!ended_) {
      ::kill(pid_, SIGKILL);
      ::waitpid(pid_, nullptr, 0);
    }
  }

  /// Polls, because the end of the output says nothing: a browser that the plugin started may keep the pipe open.
  Task<std::string> output(Duration limit) {
    const Instant deadline = steady_now() + limit;
    std::string text;
    int status = 0;
    while (!ended_) {
      if (steady_now() > deadline || text.size() > max_output_bytes) {
        throw std::runtime_error("it does not end");
      }
      co_await sleep(10ms);
      ended_ = ::waitpid(pid_, &status, WNOHANG) != 0;
      read_into(text);
    }
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) {
      throw std::runtime_error(WIFEXITED(status) ? fmt::format("it ended with exit code {}", WEXITSTATUS(status))
                                                 : fmt::format("it was ended by signal {}", WTERMSIG(status)));
    }
    co_return text;
  }

 private:
  void read_into(std::string& text) const {
    std::array<char, 4096> block{};
    for (ssize_t count = 0;
         text.size() <= max_output_bytes && (count = ::read(output_, block.data(), block.size())) > 0;) {
      text.append(block.data(), count);
    }
  }

  pid_t pid_ = 0;
  int output_ = -1;
  bool ended_ = false;
};

std::string exec_info(const Config& config, bool interactive) {
  nlohmann::json spec = {{"interactive", interactive}};
  if (config.exec->wants_cluster_info) {
    spec["cluster"] = {{"server", config.server.to_string()},
                       {"tls-server-name", config.server_name},
                       {"insecure-skip-tls-verify", config.tls.insecure},
                       {"certificate-authority-data", http::to_base64(config.tls.ca)},
                       {"proxy-url", config.proxy ? config.proxy->to_string() : ""}};
  }
  return json_text({{"apiVersion", config.exec->api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
}

std::vector<std::string> environment_for(const Config& config, bool interactive) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    environment.emplace_back(*entry);
  }
  auto added = config.exec->env;
  added.emplace_back("KUBERNETES_EXEC_INFO", exec_info(config, interactive));
  for (const auto& [name, value] : added) {
    const std::string prefix = name + "=";
    std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
    environment.push_back(prefix + value);
  }
  return environment;
}

ExecCredential decode(const std::string& output) {
  const JsonDocument document(output);
  const Json status = document["status"];
  ExecCredential credential{status["token"].string(), status["clientCertificateData"].string(),
                            status["clientKeyData"].string(), status["expirationTimestamp"].time()};
  if (credential.token.empty() && credential.certificate.empty()) {
    throw std::runtime_error("its output has neither status.token nor status.clientCertificateData");
  }
  return credential;
}

}  // namespace

Task<ExecCredential> run_exec_plugin(const Config& config) {
  const ExecPlugin& plugin = *config.exec;
  const bool interactive = plugin.may_prompt && ::isatty(STDIN_FILENO) == 1;
  std::vector<std::string> arguments = plugin.args;
  arguments.insert(arguments.begin(), plugin.command);
  try {
    Child child(std::move(arguments), environment_for(config, interactive), interactive);
    co_return decode(co_await child.output(interactive ? 5min : 1min));
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("it cannot be started ({}). {}", error.code().message(),
                                         plugin.install_hint.empty() ? "Install it on PATH" : plugin.install_hint));
  }
}

}  // namespace snug::kube
