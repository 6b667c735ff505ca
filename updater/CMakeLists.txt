snug_library(updater model)
# libstdc++ 12's stable_sort and stable_partition call a function that it deprecates, and Clang 19 reports that.
target_compile_options(updater PRIVATE -Wno-deprecated-declarations)
