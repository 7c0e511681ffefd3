"""From an id and arguments to a checked task, with its layouts and boards."""
