"""Writes Hypothesis tests for the public functions and classes of a module."""
