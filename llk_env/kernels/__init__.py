"""The compiled engine. It trusts its input: callers validate first."""
