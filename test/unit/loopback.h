#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "platform/http/connection.h"
#include "platform/http/server.h"
#include "platform/http/url.h"

namespace snug::test {

struct KeyPair {
  std::string certificate;
  std::string key;
};

/// Its own authority, for `names` such as `DNS:api.test,IP:127.0.0.1`.
KeyPair self_signed(const std::string& names = "IP:127.0.0.1");

/// A folder that is removed with all that is in it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

http::Url loopback(int port, const std::string& scheme = "http");

/// Runs the loop until `condition` holds. False if that takes over 20 s.
bool eventually(EventLoop& loop, const std::function<bool()>& condition);

/// Answers requests with whatever bytes a test gives it, well formed or not.
class ScriptedServer {
 public:
  struct Step {
    std::string bytes;
    bool then_close = false;
  };

  explicit ScriptedServer(EventLoop& loop);

  /// For the next request that has no answer yet. A request past the last step is met with silence.
  void answer(std::string bytes, bool then_close = false);
  void answer(int status, const std::string& body, http::Headers headers = {});

  http::Url url() const;
  const std::vector<http::Request>& requests() const;
  int connections() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace snug::test
