"""Readers for manifests and research databases, all giving the same clip records."""
