"""The parts of `fuzzbridge regress`."""
