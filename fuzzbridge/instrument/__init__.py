"""What an execution reveals: counters, operands and constants."""
