#include "cluster/cache/lost_annotations.h"

#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;

Vpa annotated_vpa() {
  Vpa annotated = vpa();
  annotated.snug_wrote = true;
  annotated.observed = {.containers = {{"app", {.kill_limit = 1_Gi}}}};
  annotated.record.troubles["app"].limits.memory = noon;
  return annotated;
}

Vpa stripped_vpa() {
  Vpa stripped = annotated_vpa();
  stripped.observed.reset();
  stripped.record = {};
  stripped.lacks = {.observed = true, .record = true};
  return stripped;
}

TEST_CASE("a VPA that is replaced keeps what snug knew, as far as that is still about it") {
  const Vpa before = annotated_vpa();
  Vpa after = stripped_vpa();
  bool keeps_record = true;
  bool keeps_observed = true;
  SECTION("unchanged") {}
  SECTION("with another recommender") {
    after.recommender = "other";
    keeps_observed = false;
  }
  SECTION("with an empty record that somebody wrote") { after.lacks.record = keeps_record = false; }
  SECTION("with another target") {
    after.target_ref.name = "other";
    keeps_record = keeps_observed = false;
  }
  LostAnnotations().give_back(&before, after, noon);
  CHECK((after.record == before.record) == keeps_record);
  CHECK((after.observed == before.observed) == keeps_observed);
}

TEST_CASE("a VPA that is created again within a day gets its record back") {
  const auto [away, target, kept] =
      GENERATE(table<int, std::string, bool>({{23, "web", true}, {24, "web", false}, {1, "other", false}}));
  LostAnnotations lost;
  lost.note_deleted(annotated_vpa(), noon);
  Vpa again = stripped_vpa();
  again.target_ref.name = target;
  lost.give_back(nullptr, again, noon + away * 1h);
  CHECK((again.record == annotated_vpa().record) == kept);
  CHECK_FALSE(again.observed);
}

}  // namespace
}  // namespace snug::test
