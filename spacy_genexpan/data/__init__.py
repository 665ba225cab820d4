"""Readers for typed mentions, name lists and benchmarks."""
