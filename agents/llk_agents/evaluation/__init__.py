"""Plays policies on the same boards, and keeps the results in memory, tables and folders."""
