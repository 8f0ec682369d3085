"""Metrics, the scorer for any tool's events, and the papers' experiments."""
