"""Running games: their arrays, deals, resets, saved states and threads."""
