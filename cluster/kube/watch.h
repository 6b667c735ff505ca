#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cluster/kube/client.h"
#include "platform/json/json.h"

namespace snug::kube {

struct Collection {
  std::string path;  ///< Such as `/api/v1/pods`.
  std::string label_selector;
  std::string field_selector;
  bool metadata_only = false;
  /// For a kind whose watches get no bookmarks: the path and query of a list of that kind which costs next to nothing.
  std::string version_source;
};

/// The view is valid only during the call. Objects from a list may lack `kind` and `apiVersion`.
using ObjectHandler = std::function<void(Json object)>;

struct Listed {
  Reply reply;  ///< The last page's. If it is not `ok`, the list is incomplete.
  std::string resource_version;
};

/// Lists in pages, and decodes each as it arrives. An exception from `each` is logged, and skips only that object.
Task<Listed> list(Client client, Collection collection, ObjectHandler each);

/// Any may be empty.
struct WatchHandlers {
  ObjectHandler changed;  ///< Added, modified or listed.
  ObjectHandler removed;
  /// What was not `changed` between the last `list_begin` and `list_end` is gone. A list that fails has no end.
  std::function<void()> list_begin;
  std::function<void()> list_end;
  /// After each failed attempt. The watch goes on trying. Without it, failures are logged.
  std::function<void(const Reply&)> failed;
};

/// Follows a collection from construction to destruction, through every kind of failure.
class Watch {
 public:
  /// The server is asked to end each watch within `window`, so one that outlasts it is known to be silent.
  Watch(const Executor& executor, Client client, Collection collection, WatchHandlers handlers,
        Duration window = std::chrono::seconds(60));
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// No handler is called after this.
  void stop();

  /// A whole list has been delivered at least once.
  bool synced() const;
  /// False while disconnected, silent or listing.
  bool fresh() const;
  /// The server is sending events. After a list it may yet refuse to, though the list is `fresh`.
  bool is_open() const;
  /// Empty once it works again. 404 means that the server has no such kind, 403 a missing permission.
  const std::optional<Reply>& last_error() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace snug::kube
