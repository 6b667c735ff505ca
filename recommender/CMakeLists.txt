snug_library(recommender model)
