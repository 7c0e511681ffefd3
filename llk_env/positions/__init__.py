"""Positions in which every move is labelled with whether it keeps the win."""
