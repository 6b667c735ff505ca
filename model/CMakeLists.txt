snug_library(model fmt::fmt)
