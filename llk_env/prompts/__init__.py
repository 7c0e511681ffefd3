"""The game in words: its rules and boards for a prompt, and the reading of a reply."""
