"""The parts of `fuzzbridge.fuzz`: libFuzzer's flags, crash reports, minimizing and bundling."""
