find_package(Catch2 2 REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(test_main OBJECT unit/main.cpp)
target_link_libraries(test_main PRIVATE Catch2::Catch2)

# Prints random results of `fit`, which a cluster test sends to the API server.
add_executable(fit_samples cluster/fit_samples.cpp unit/model/fit_cases.cpp)
target_link_libraries(fit_samples PRIVATE model)

add_executable(bench_pass bench/pass.cpp)
target_link_libraries(bench_pass PRIVATE controller)

# One program per source folder, so each links only what that folder may depend on.
add_custom_target(unit_tests)
foreach(part model recommender updater platform cluster controller cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${part}/*.cpp)
  add_executable(${part}_tests ${sources} $<TARGET_OBJECTS:test_main>)
  unite_by_folder(${part}_tests ${sources})
  target_link_libraries(${part}_tests PRIVATE ${part} Catch2::Catch2 ${RAPIDCHECK})
  # Test bodies run once; optimising them would only slow the build.
  target_compile_options(${part}_tests PRIVATE -O0)
  add_dependencies(unit_tests ${part}_tests)
  add_test(NAME ${part} COMMAND ${part}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${part} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

add_library(loopback OBJECT unit/loopback.cpp)
target_link_libraries(loopback PRIVATE platform Catch2::Catch2)
target_compile_options(loopback PRIVATE -O0)
target_link_libraries(platform_tests PRIVATE loopback)
target_link_libraries(cluster_tests PRIVATE loopback)

# The traces may not be redistributed, so they lie beside the repository, or the test is skipped.
set(SNUG_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces CACHE PATH "Usage traces, with upstream's recorded output")
add_test(NAME upstream_reference
         COMMAND sh -c "test -d \"$0\" || exit 77; SNUG_REFERENCE=\"$0/upstream-1.7.1.jsonl\" \"$1\" [reference]"
                 ${SNUG_TRACES} $<TARGET_FILE:cli_tests>)
set_tests_properties(upstream_reference PROPERTIES SKIP_RETURN_CODE 77)

# The simulated cluster is no test body: it runs ten thousand times.
file(GLOB simulation CONFIGURE_DEPENDS unit/updater/simulation/*.cpp)
set_source_files_properties(${simulation} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# The promise is about the three roles together.
file(GLOB promise_simulation CONFIGURE_DEPENDS unit/promise/simulation/*.cpp)
add_executable(promise_tests unit/promise/promise_test.cpp ${promise_simulation} $<TARGET_OBJECTS:test_main>)
unite_by_folder(promise_tests ${promise_simulation})
target_link_libraries(promise_tests PRIVATE recommender updater Catch2::Catch2)
add_dependencies(unit_tests promise_tests)
add_test(NAME promise COMMAND promise_tests)

add_subdirectory(fuzz)
