"""Types, limits, checks and the plain definition of the rules. It imports nothing above it."""
