snug_library(updater model)
