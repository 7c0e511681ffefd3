"""A policy's games as data to learn from: Minari datasets, and chat messages."""
