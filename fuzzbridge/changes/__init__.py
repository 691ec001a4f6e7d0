"""What differs from a merge base, and a checkout of that base to run findings in."""
