"""The features that stored weights depend on. They call the game's kernels, and add no rule."""
