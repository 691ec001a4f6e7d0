"""Running one input the ordinary way: no instrumenting, and no search."""
