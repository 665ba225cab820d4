"""Metrics, the papers' experiments and the report."""
