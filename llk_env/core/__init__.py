"""Types, limits, checks, the plain definition of the rules, and reading and writing files."""
