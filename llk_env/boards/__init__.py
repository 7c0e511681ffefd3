"""The frozen board sets, with a JSON file for each id."""
