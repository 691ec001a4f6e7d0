"""One target's search in one process."""
