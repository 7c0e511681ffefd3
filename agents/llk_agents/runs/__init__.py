"""Training runs, without torch: their recipes, their folders, and folders of several seeds."""
