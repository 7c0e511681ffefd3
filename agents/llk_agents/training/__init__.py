"""The training loop, and a learner for each method. All but `entry` need the `train` extra."""
