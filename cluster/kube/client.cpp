#include "cluster/kube/client.h"

#include <fmt/core.h>

#include <charconv>

#include "cluster/kube/backoff.h"
#include "cluster/kube/credential_file.h"
#include "cluster/kube/credentials.h"
#include "cluster/kube/throttle.h"
#include "platform/http/clock.h"

namespace snug::kube {

namespace {

using Guard = std::function<bool()>;

constexpr int max_attempts = 5;

bool changes_the_cluster(const Request& request) { return request.method != "GET" && !request.dry_run; }

std::string title_of(const Request& request) {
  return fmt::format("{} {}", request.method, std::string_view(request.path).substr(0, request.path.find('?')));
}

Reply held_back(const Request& request, std::string why) {
  return {.message = std::move(why), .held_back = true, .request = title_of(request)};
}

Reply reply_of(const Request& request, http::Response response) {
  Reply reply{.status = response.status, .body = std::move(response.body), .sent = true, .request = title_of(request)};
  if (reply.ok()) {
    return reply;
  }
  read_status(reply.json().root(), reply);
  if (reply.message.empty()) {
    reply.message = trimmed(std::string_view(reply.body).substr(0, 200));
  }
  const std::string_view retry_after = http::header(response.headers, "Retry-After");
  if (int seconds = 0; std::from_chars(retry_after.begin(), retry_after.end(), seconds).ec == std::errc()) {
    reply.retry_after = std::chrono::seconds(std::clamp(seconds, 0, 60));
  }
  return reply;
}

/// The API server answers each success with an object. Anything else is a proxy's doing, and says nothing.
Reply whole_reply_of(const Request& request, http::Response response) {
  Reply reply = reply_of(request, std::move(response));
  if (reply.ok() && !reply.body.starts_with('{')) {
    return {.message = fmt::format("the answer, with status {}, is not the API server's", reply.status),
            .sent = true,
            .request = std::move(reply.request)};
  }
  return reply;
}

/// A 5xx does not say whether a write took effect, and an eviction's 429 is the PodDisruptionBudget's verdict.
bool asks_to_retry(const Request& request, const Reply& reply) {
  const bool throttled = reply.status == 429 && !reply.has_cause("DisruptionBudget");
  return reply.retry_after > Duration::zero() && (throttled || (reply.status >= 500 && request.method == "GET"));
}

}  // namespace

struct Client::State {
  State(Config chosen, ClientOptions given)
      : config(std::move(chosen)), options(std::move(given)), credentials(config), throttle(config.qps, config.burst) {}

  static Task<Reply> send(std::shared_ptr<State> self, Request request, Guard may_write) {
    if (!changes_the_cluster(request)) {
      may_write = nullptr;
    } else if (self->options.read_only) {
      co_return held_back(request, "not sent, as this is a dry run");
    }
    std::optional<Instant> deadline;
    for (int attempt = 1;; ++attempt) {
      co_await self->throttle.enter(request.urgent);
      deadline = deadline.value_or(steady_now() + request.timeout);
      Reply reply = (co_await self->attempt(request, may_write, *deadline, false)).reply;
      self->throttle.leave(request.urgent);

      if (reply.status == 401 && attempt == 1 && self->credentials.rejected()) {
        continue;
      }
      if (!asks_to_retry(request, reply)) {
        co_return reply;
      }
      if (reply.status == 429) {
        self->throttle.pause(reply.retry_after);
      }
      const Duration wait = reply.retry_after + jittered(reply.retry_after / 4);
      if (request.once || attempt == max_attempts || wait >= until(*deadline)) {
        co_return reply;
      }
      co_await sleep(wait);
    }
  }

  static Task<Opened> open(std::shared_ptr<State> self, Request request) {
    Opened opened = co_await self->attempt(request, nullptr, steady_now() + request.timeout, true);
    if (opened.reply.status == 401 && self->credentials.rejected()) {
      opened = co_await self->attempt(request, nullptr, steady_now() + request.timeout, true);
    }
    co_return opened;
  }

  Task<Opened> attempt(const Request& request, Guard may_write, Instant deadline, bool streaming) {
    const Instant began = steady_now();
    Opened opened;
    try {
      const Identity* identity = co_await credentials.current();
      // An exec plugin may have waited for a person.
      deadline += steady_now() - began;
      http::Stream stream = co_await connections_for(*identity).open(
          to_http(request, *identity), {.timeout = until(deadline), .may_send = may_write});
      // Other replies may come from an aggregated server, with the time of its node.
      if (stream.head().status == 200 && (streaming || request.path == "/version")) {
        follow_server_clock(http::header(stream.head().headers, "Date"),
                            std::chrono::ceil<Duration>(steady_now() - began));
      }
      if (streaming && stream.head().status == 200) {
        opened = {reply_of(request, stream.head()), stream};
      } else if (request.reader && stream.head().status == 200) {
        for (std::string piece; !(piece = co_await stream.read_piece(deadline)).empty();) {
          co_await request.reader(std::exchange(piece, {}));
        }
        opened.reply = reply_of(request, stream.head());
      } else {
        opened.reply = whole_reply_of(request, co_await stream.read_all(deadline));
      }
    } catch (const http::Error& error) {
      if (!error.sent && may_write && !may_write()) {
        co_return Opened{held_back(request, "not sent, as this replica no longer leads or its cache may be stale")};
      }
      opened.reply = {.message = explain(error), .sent = error.sent, .request = title_of(request)};
    }
    if (options.observe) {
      options.observe(request.method, opened.reply.status, std::chrono::ceil<Duration>(steady_now() - began));
    }
    co_return opened;
  }

  static http::Request to_http(const Request& request, const Identity& identity) {
    http::Request message{request.method, http::with_query(request.path, {{"dryRun", request.dry_run ? "All" : ""}}),
                          identity.headers, request.body};
    message.headers.emplace_back("Accept", request.accept);
    if (!request.body.empty()) {
      message.headers.emplace_back("Content-Type", request.content_type);
    }
    return message;
  }

  /// Connections that were made with an older certificate are dropped.
  const http::Client& connections_for(const Identity& identity) {
    if (connected_as != identity.tls) {
      connected_as = identity.tls;
      connections.emplace(http::ClientOptions{config.server, identity.tls, config.server_name, config.proxy});
    }
    return *connections;
  }

  std::string explain(const http::Error& error) const {
    const std::string_view cause = error.what();
    if (cause.starts_with("the exec plugin")) {
      return std::string(cause);
    }
    if (error.sent) {
      return fmt::format("no answer from the API server at {}: {}", config.server.to_string(), cause);
    }
    std::string_view fix = "check that it is running, and its address in";
    if (cause.find("certificate is not trusted") != std::string_view::npos) {
      fix = cause.ends_with("mismatch") ? "use a name that the certificate has, or set tls-server-name, in"
                                        : "check the certificate authority in";
    }
    if (cause.ends_with("not yet valid") || cause.ends_with("has expired")) {
      fix = "check this machine's clock, and the certificates in";
    }
    return fmt::format("cannot reach the API server at {}: {}; {} {}", config.server.to_string(), cause, fix,
                       config.origin);
  }

  Config config;
  ClientOptions options;
  Credentials credentials;
  Throttle throttle;
  http::TlsContext connected_as;
  std::optional<http::Client> connections;
};

Client::Client(Config config, ClientOptions options)
    : state_(std::make_shared<State>(std::move(config), std::move(options))) {}

Client Client::guarded_by(std::function<bool()> may_write) const {
  Client guarded = *this;
  guarded.may_write_ = std::move(may_write);
  return guarded;
}

Task<Reply> Client::send(Request request) const { return State::send(state_, std::move(request), may_write_); }
Task<Client::Opened> Client::open(Request request) const { return State::open(state_, std::move(request)); }

const Config& Client::config() const { return state_->config; }
bool Client::read_only() const { return state_->options.read_only; }
Credentials& Client::credentials() const { return state_->credentials; }

}  // namespace snug::kube
