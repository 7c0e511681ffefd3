"""Running games: their settings, deals, saved states and threads."""
