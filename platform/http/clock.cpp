#include "platform/http/clock.h"

#include <ctime>
#include <string>

#include "platform/http/task.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr Duration tolerance = 5s;
/// Servers behind one address may disagree with each other, and the time must not jump to and fro with them.
constexpr Duration patience = 30s;

ClockOffset server_offset;

Time machine_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace

bool ClockOffset::hear(Time said, Time asked, Time answered) {
  const auto fits = [&](Duration offset) {
    return asked + offset - tolerance <= said && said <= answered + offset + tolerance;
  };
  const bool agrees = fits(value_);
  const bool moves = !agrees && (!last_agreed_ || std::chrono::abs(answered - *last_agreed_) > patience);
  if (moves) {
    value_ = fits(0s) ? 0s : said + 500ms - answered;
  }
  if (agrees || moves) {
    last_agreed_ = answered;
  }
  return moves;
}

void follow_server_clock(std::string_view date, Duration took) {
  std::tm parts{};
  if (::strptime(std::string(date).c_str(), "%a, %d %b %Y %T GMT", &parts) == nullptr) {
    return;
  }
  const Time answered = machine_time();
  if (server_offset.hear(Time(std::chrono::seconds(::timegm(&parts))), answered - took, answered)) {
    log::warning("going by the API server's clock", {{"secondsAhead", std::to_string(server_offset.value() / 1s)}});
  }
}

Time now() { return machine_time() + server_offset.value(); }

}  // namespace snug
