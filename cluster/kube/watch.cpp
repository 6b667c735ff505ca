#include "cluster/kube/watch.h"

#include "cluster/kube/backoff.h"
#include "platform/json/api_document.h"
#include "platform/json/list_stream.h"
#include "platform/log/log.h"

namespace snug::kube {

using namespace std::chrono_literals;

namespace {

/// For a watch to begin, and to end once its window is over.
constexpr Duration leeway = 5s;
/// After an outage the missed events come first, and nothing marks their end.
constexpr Duration catch_up_time = 500ms;

Request request_for(const Collection& collection, http::Query query, std::string_view metadata_kind) {
  query.emplace_back("labelSelector", collection.label_selector);
  query.emplace_back("fieldSelector", collection.field_selector);
  Request request = get(http::with_query(collection.path, query));
  if (collection.metadata_only) {
    request.accept = "application/json;as=" + std::string(metadata_kind) + ";g=meta.k8s.io;v=v1,application/json";
  }
  return request;
}

void deliver(const ObjectHandler& handler, Json object, const Collection& collection) {
  try {
    if (handler) {
      handler(object);
    }
  } catch (const std::exception& error) {
    log::warning("skipping an object", {{"path", collection.path},
                                        {"namespace", object["metadata"]["namespace"].text()},
                                        {"name", object["metadata"]["name"].text()},
                                        {"error", error.what()}});
  }
}

Reply broken(const Collection& collection, std::string why) {
  return {.message = std::move(why), .sent = true, .request = "GET " + collection.path};
}

/// The version is too old, or too new because etcd was restored, or the kind was deleted with all its objects.
bool needs_list(const Reply& failure) {
  return failure.status == 410 || failure.status == 404 || failure.has_cause("ResourceVersionTooLarge");
}

/// One page of a list, whose objects are delivered as they arrive.
class Page {
 public:
  Page(const Collection& collection, const ObjectHandler& each) : collection_(collection), each_(each) {}

  Task<> read(std::string piece) {
    const std::optional<JsonDocument> arrived = parse(stream_.add(piece));
    if (stream_.rest().size() > largest_object) {
      throw http::Error("the answer is not a list of objects");
    }
    for (const Json object : arrived ? arrived->root().items() : std::vector<Json>()) {
      deliver(each_, object, collection_);
      co_await pace_.step();
    }
  }

  /// All but the objects. Taken for an empty list, a proxy's error page would make every object look deleted.
  std::optional<JsonDocument> rest() {
    std::optional<JsonDocument> page = parse(stream_.rest());
    const bool is_list = page && (*page)["kind"].text().ends_with("List") && (*page)["items"].items().empty();
    return is_list && !malformed_ ? std::move(page) : std::nullopt;
  }

 private:
  /// Ten times what etcd stores by default.
  static constexpr std::size_t largest_object = 16 << 20;

  std::optional<JsonDocument> parse(std::string_view text) {
    try {
      return api_document(text);
    } catch (const JsonError&) {
      malformed_ = true;
      return std::nullopt;
    }
  }

  const Collection& collection_;
  const ObjectHandler& each_;
  ListStream stream_;
  Pace pace_;
  bool malformed_ = false;
};

}  // namespace

Task<Listed> list(Client client, Collection collection, ObjectHandler each) {
  std::string next_page;
  while (true) {
    const http::Query paging = {{"limit", "500"}, {"continue", next_page}};
    Page page(collection, each);
    Request request = request_for(collection, paging, "PartialObjectMetadataList");
    request.reader = [&page](std::string piece) { return page.read(std::move(piece)); };
    Reply reply = co_await client.send(std::move(request));
    if (!reply.ok()) {
      co_return Listed{std::move(reply)};
    }
    const std::optional<JsonDocument> rest = page.rest();
    if (!rest) {
      co_return Listed{broken(collection, "the answer is not a list of objects")};
    }
    next_page = (*rest)["metadata"]["continue"].string();
    if (next_page.empty()) {
      co_return Listed{std::move(reply), (*rest)["metadata"]["resourceVersion"].string()};
    }
  }
}

struct Watch::State {
  using Failure = std::optional<Reply>;

  static Task<> follow(std::shared_ptr<State> self) {
    Backoff backoff;
    while (!self->stopped) {
      const Instant began = steady_now();
      const Failure failure = co_await (self->version.empty() ? self->relist() : self->keep_up());
      // A load balancer that cuts each watch short must not make the pauses between them grow.
      if (!self->last_error && steady_now() - began > leeway) {
        backoff.reset();
      }
      if (failure && !self->stopped) {
        self->note(*failure);
        co_await self->stopping.wait(std::max(backoff.next(), failure->retry_after));
      }
    }
  }

  void note(const Reply& failure) {
    fresh_until = {};
    interrupted = true;
    if (needs_list(failure)) {
      version.clear();
    }
    const bool news = !last_error || last_error->status != failure.status;
    last_error = failure;
    if (handlers.failed) {
      handlers.failed(failure);
    } else if (news && failure.status != 410) {  // A list mends that.
      log::warning("a watch failed, and will be retried", {{"error", failure.describe()}});
    }
  }

  Task<Failure> relist() {
    fresh_until = {};
    if (handlers.list_begin) {
      handlers.list_begin();
    }
    Listed listed = co_await list(client, collection, [this](Json object) {
      if (!stopped && handlers.changed) {
        handlers.changed(object);
      }
    });
    if (!listed.reply.ok() || stopped) {
      co_return std::move(listed.reply);
    }
    if (listed.resource_version.empty()) {
      co_return broken(collection, "the list has no resourceVersion to watch from");
    }
    version = std::move(listed.resource_version);
    synced = true;
    interrupted = false;
    fresh_until = steady_now() + leeway;
    if (handlers.list_end) {
      handlers.list_end();
    }
    co_return std::nullopt;
  }

  /// Without bookmarks a quiet watch keeps its version until etcd compacts it away, and then has to list. But a watch
  /// that ran its whole window has seen all that happened before it began, so the next one may start from there.
  Task<Failure> keep_up() {
    std::string at_start;
    if (!collection.version_source.empty()) {
      if (const Reply reply = co_await client.send(get(collection.version_source)); reply.ok()) {
        at_start = reply.json()["metadata"]["resourceVersion"].string();
      }
    }
    const std::string before = version;
    Failure failure = co_await watch();
    if (!failure && version == before && !at_start.empty()) {
      version = std::move(at_start);
    }
    co_return failure;
  }

  Task<Failure> watch() {
    const auto length = std::chrono::ceil<std::chrono::seconds>(jittered(window));
    Request request = request_for(collection,
                                  {{"watch", "true"},
                                   {"resourceVersion", version},
                                   {"allowWatchBookmarks", "true"},
                                   {"timeoutSeconds", std::to_string(length.count())}},
                                  "PartialObjectMetadata");
    request.timeout = 2 * leeway;
    Client::Opened opened = co_await client.open(std::move(request));
    if (!opened.stream || stopped) {
      co_return std::move(opened.reply);
    }
    const Instant began = steady_now();
    fresh_from = began + (std::exchange(interrupted, false) ? catch_up_time : 0ms);
    fresh_until = began + length + std::min(leeway, window);
    last_error.reset();

    stream = std::move(opened.stream);
    Failure failure = co_await read_events();
    stream.reset();
    fresh_until = std::min(fresh_until, steady_now() + leeway);
    if (!failure && steady_now() - began < length / 2) {
      failure = broken(collection, "the server ended the watch early");
    }
    co_return failure;
  }

  Task<Failure> read_events() {
    try {
      Pace pace;
      while (const auto line = co_await stream->read_line(fresh_until)) {
        if (Failure failure = apply(api_document(*line)); failure || stopped) {
          co_return failure;
        }
        co_await pace.step();
      }
      co_return std::nullopt;
    } catch (const http::Error& error) {
      co_return broken(collection, std::string("the watch broke off: ") + error.what());
    } catch (const JsonError& error) {
      version.clear();
      co_return broken(collection, std::string("an event is ") + error.what());
    }
  }

  Failure apply(const JsonDocument& event) {
    const std::string_view type = event["type"].text();
    const Json object = event["object"];
    if (type == "ERROR") {
      Reply failure = broken(collection, "");
      failure.status = static_cast<int>(object["code"].integer().value_or(500));
      read_status(object, failure);
      return failure;
    }
    if (!stopped && (type == "ADDED" || type == "MODIFIED" || type == "DELETED")) {
      deliver(type == "DELETED" ? handlers.removed : handlers.changed, object, collection);
    }
    if (const std::string_view reached = object["metadata"]["resourceVersion"].text(); !reached.empty()) {
      version = reached;
    }
    return std::nullopt;
  }

  Client client;
  Collection collection;
  WatchHandlers handlers;
  Duration window;

  std::string version;  ///< Empty when a list is due.
  std::optional<http::Stream> stream;
  Failure last_error;
  Instant fresh_from;
  Instant fresh_until;
  Signal stopping;
  bool synced = false;
  bool interrupted = false;
  bool stopped = false;
};

Watch::Watch(const Executor& executor, Client client, Collection collection, WatchHandlers handlers, Duration window)
    : state_(std::make_shared<State>(State{std::move(client), std::move(collection), std::move(handlers), window})) {
  spawn(executor, State::follow(state_));
}

Watch::~Watch() { stop(); }

void Watch::stop() {
  state_->stopped = true;
  state_->stopping.notify();
  if (state_->stream) {
    state_->stream->close();
  }
}

bool Watch::synced() const { return state_->synced; }

bool Watch::fresh() const {
  const Instant moment = steady_now();
  return !state_->stopped && state_->fresh_from <= moment && moment < state_->fresh_until;
}

bool Watch::is_open() const { return state_->stream.has_value(); }

const std::optional<Reply>& Watch::last_error() const { return state_->last_error; }

}  // namespace snug::kube
