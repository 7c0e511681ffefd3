"""Networks and their training. Everything here needs the `train` extra."""
