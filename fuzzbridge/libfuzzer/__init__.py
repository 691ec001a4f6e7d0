"""The search under libFuzzer, and OSS-Fuzz."""
