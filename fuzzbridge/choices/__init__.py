"""An input, and its encodings."""
