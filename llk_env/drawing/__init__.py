"""Text and pictures of a game. pygame is imported only when a frame is drawn."""
