"""The stated limits. Past one of them, fuzzbridge refuses at once."""

INPUT_BYTES = 64 * 1024
"""One input's tape, alike for libFuzzer, the decoder, confirmation and shrinking."""

FINDING_FILE_BYTES = 32 * 1024 * 1024
DICTIONARY_FILE_BYTES = 4 * 1024 * 1024
SETTINGS_FILE_BYTES = 1024 * 1024
LEDGER_BYTES = 256 * 1024 * 1024

FINDING_FILE_VALUES = 2_000_000
"""JSON keys and values. Each takes far more room in memory than in the file."""

SETTINGS_KEY_PARTS = 50
"""Parts of a dotted key. tomllib needs memory in proportion to their square."""

VALUE_DEPTH = 150
"""Nesting of a stored value. Hypothesis itself stops drawing at 100."""

VARIANTS = 5
"""Values of different shape kept for one finding."""

HISTORY_INPUTS = 1_000_000
"""Inputs that run before a finding's own."""

OVERTIME = 2.5
"""Seconds past the budget for which a slow input is waited for."""
