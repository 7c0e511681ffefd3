"""Results folders: their description and files of games, and how to write, load and verify them."""
