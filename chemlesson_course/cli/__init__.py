"""The `chemlesson` command: one module for each command, and what they share."""
