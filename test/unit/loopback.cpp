#include "test/unit/loopback.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <deque>
#include <fstream>

#include "platform/http/wire.h"

namespace snug::test {

using namespace std::chrono_literals;

namespace {

std::string pem_of(const std::function<void(BIO*)>& write) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> bio(BIO_new(BIO_s_mem()), BIO_free);
  write(bio.get());
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace

KeyPair self_signed(const std::string& names) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509* x509 = certificate.get();
  X509_set_version(x509, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(x509), -60);
  X509_gmtime_adj(X509_getm_notAfter(x509), 3600);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
  X509_set_issuer_name(x509, X509_get_subject_name(x509));
  X509_set_pubkey(x509, key.get());
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str());
  X509_add_ext(x509, extension, -1);
  X509_EXTENSION_free(extension);
  X509_sign(x509, key.get(), EVP_sha256());
  return {pem_of([&](BIO* bio) { PEM_write_bio_X509(bio, x509); }),
          pem_of([&](BIO* bio) { PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr); })};
}

Folder::Folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "snug-test-XXXXXX";
  path_ = ::mkdtemp(pattern.data());
}

Folder::~Folder() { std::filesystem::remove_all(path_); }

std::string Folder::write(const std::string& name, const std::string& text) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

http::Url loopback(int port, const std::string& scheme) {
  return {.scheme = scheme, .host = "127.0.0.1", .port = std::to_string(port)};
}

bool eventually(EventLoop& loop, const std::function<bool()>& condition) {
  const Instant deadline = steady_now() + 20s;
  while (!condition()) {
    if (steady_now() > deadline) {
      return false;
    }
    loop.run(sleep(2ms));
  }
  return true;
}

struct ScriptedServer::State {
  explicit State(const Executor& loop) : executor(loop), listener(loop, "127.0.0.1:0") {}

  static Task<> accept_all(std::shared_ptr<State> self) {
    while (true) {
      spawn(self->executor, serve(self, co_await self->listener.accept()));
      ++self->connections;
    }
  }

  static Task<http::Request> read(http::Connection& connection) {
    http::Parser parser(http::Parser::Kind::request, 64 << 10);
    const http::Incoming& message = parser.message();
    while (!message.complete) {
      if (!co_await connection.receive()) {
        parser.finish();
      }
      parser.consume(connection.received());
    }
    co_return http::Request{message.method, message.path, message.headers, message.body};
  }

  static Task<> serve(std::shared_ptr<State> self, http::Connection connection) {
    try {
      for (Step step; !step.then_close;) {
        self->requests.push_back(co_await read(connection));
        if (!self->steps.empty()) {
          step = std::move(self->steps.front());
          self->steps.pop_front();
          co_await connection.send(step.bytes);
        }
      }
    } catch (const http::Error&) {
      co_return;
    }
  }

  Executor executor;
  http::Listener listener;
  std::deque<Step> steps;
  std::vector<http::Request> requests;
  int connections = 0;
};

ScriptedServer::ScriptedServer(EventLoop& loop) : state_(std::make_shared<State>(loop.executor())) {
  spawn(loop.executor(), State::accept_all(state_));
}

void ScriptedServer::answer(std::string bytes, bool then_close) {
  state_->steps.push_back({std::move(bytes), then_close});
}

void ScriptedServer::answer(int status, const std::string& body, http::Headers headers) {
  answer(http::to_wire(http::Response{status, "application/json", body, std::move(headers)}, true));
}

http::Url ScriptedServer::url() const { return loopback(state_->listener.port()); }
const std::vector<http::Request>& ScriptedServer::requests() const { return state_->requests; }
int ScriptedServer::connections() const { return state_->connections; }

}  // namespace snug::test
