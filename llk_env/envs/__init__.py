"""The Gymnasium environments, which turn calls into calls of the engine, and `Setup`."""
