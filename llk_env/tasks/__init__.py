"""Which game is meant: the ids, the arguments, the layouts, and the `Task` that they give."""
