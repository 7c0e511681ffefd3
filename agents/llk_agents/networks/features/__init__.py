"""The features of a board, as rows of embedding tables. They call the game's kernels.

No feature depends on a kind's number or on the board's size, and none plays a move. Stored
weights depend on every number here, so a change needs a new network name.
"""
