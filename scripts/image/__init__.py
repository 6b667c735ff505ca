"""Builds snug's container image from a binary and the Debian packages that it was built with."""
