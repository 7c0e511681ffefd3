"""Moves on bare boards, planning and the solver."""
