"""`make demo`: snug at work on a local cluster, then a replay of synthetic usage."""
