"""Python values as trees of literals and constructor calls."""
