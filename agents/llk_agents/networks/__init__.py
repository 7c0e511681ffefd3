"""The networks, their inputs and their stored weights."""
