#include "platform/json/list_stream.h"
#include "test/fuzz/fuzz.h"

namespace {

std::optional<snug::JsonDocument> parsed(std::string_view text) {
  try {
    return snug::JsonDocument(text);
  } catch (const snug::JsonError&) {
    return std::nullopt;
  }
}

}  // namespace

/// The first byte is the size of the pieces. They must give the items that the whole text has.
void snug::fuzz::try_input(std::string_view input) {
  const std::size_t size = input.empty() ? 1 : 1 + static_cast<unsigned char>(input.front());
  input.remove_prefix(input.empty() ? 0 : 1);
  ListStream list;
  std::vector<std::string> arrays;
  for (std::size_t at = 0; at < input.size(); at += size) {
    arrays.push_back(list.add(input.substr(at, size)));
  }
  const auto whole = parsed(input);
  const auto is_items = [](const auto& member) { return member.first == "items"; };
  if (!whole || std::ranges::count_if(whole->root().members(), is_items) != 1) {
    return;
  }
  arrays.push_back(JsonDocument(list.rest())["items"].is_array() ? JsonDocument(list.rest())["items"].dump() : "[]");
  std::vector<std::string> items;
  for (const std::string& array : arrays) {
    const JsonDocument document(array);
    std::ranges::transform(document.root().items(), std::back_inserter(items), &Json::dump);
  }
  require(std::ranges::equal(items, (*whole)["items"].items(), {}, {}, &Json::dump));
  require(JsonDocument(list.rest())["metadata"].dump() == (*whole)["metadata"].dump());
}
