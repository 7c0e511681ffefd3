"""Results folders: their two sorts of file, and writing, loading and verifying them."""
