"""Benchmarks. docs/scale.md gives their commands and results."""
