"""Policies: what one is, the built-in ones, and loading by name."""
