"""Puzzles and chat messages for language models. Nothing here needs any of their libraries."""
