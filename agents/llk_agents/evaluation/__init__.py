"""Playing policies on the same boards, and their results: in memory, as a table and in a folder."""
