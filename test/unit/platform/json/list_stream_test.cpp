#include "platform/json/list_stream.h"

#include <algorithm>
#include <catch2/catch.hpp>

#include "platform/json/json.h"

namespace snug::test {
namespace {

using Items = std::vector<std::string>;

Items feed(ListStream& list, std::string_view text, std::size_t piece) {
  Items items;
  for (std::size_t at = 0; at < text.size(); at += piece) {
    const JsonDocument array(list.add(text.substr(at, piece)));
    std::ranges::transform(array.root().items(), std::back_inserter(items), &Json::dump);
  }
  return items;
}

TEST_CASE("a list gives the same items wherever its text is cut") {
  const Items items{R"({"name":"a,]}\"[\\"})", R"({"items":[1,{"items":[]}]})", "{}"};
  const std::string before = R"({"note":"items","other":[{},{}],"items" : [)";
  const std::string after = R"(],"metadata":{"continue":"next","items":[1,2]}})";
  const std::string text = before + items[0] + " ,\n" + items[1] + "," + items[2] + after;
  for (std::size_t piece = 1; piece <= text.size(); ++piece) {
    ListStream list;
    CHECK(feed(list, text, piece) == items);
    CHECK(list.rest() == before + after);
  }
}

TEST_CASE("a list holds only its unfinished item, and one that is cut short is no JSON") {
  ListStream list;
  CHECK(feed(list, R"({"items":[{"a":1},{"a":2},{"a")", 7) == Items{R"({"a":1})", R"({"a":2})"});
  CHECK(list.rest() == R"({"items":[{"a")");
  CHECK_THROWS_AS(JsonDocument(list.rest()), JsonError);
}

}  // namespace
}  // namespace snug::test
