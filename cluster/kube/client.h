#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "cluster/kube/config.h"
#include "cluster/kube/request.h"
#include "platform/http/client.h"
#include "platform/http/task.h"

namespace snug::kube {

class Credentials;

struct ClientOptions {
  /// Holds back every write but server-side dry runs.
  bool read_only = false;
  /// Called for each request that was tried. Status 0 is no answer.
  std::function<void(std::string_view method, int status, Duration took)> observe;
};

/// A client of the API server. Copies are cheap, and share connections, credentials and the rate limit.
class Client {
 public:
  /// Throws `ConfigError` if the certificates are unusable. Connects on first use.
  explicit Client(Config config, ClientOptions options = {});

  /// A copy that asks `may_write` just before each write leaves, so that those of a deposed leader never do.
  Client guarded_by(std::function<bool()> may_write) const;

  /// Never throws. It tries again only where the server has said that it did nothing (401, or throttling with
  /// `Retry-After`); a write whose reply was lost is never repeated.
  Task<Reply> send(Request request) const;

  /// A GET whose body is read as it arrives. There is a stream only if the reply is `ok`.
  struct Opened {
    Reply reply;
    std::optional<http::Stream> stream;
  };
  Task<Opened> open(Request request) const;

  const Config& config() const;
  bool read_only() const;
  /// For the cluster's other servers that accept them: the kubelets.
  Credentials& credentials() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::function<bool()> may_write_;
};

}  // namespace snug::kube
