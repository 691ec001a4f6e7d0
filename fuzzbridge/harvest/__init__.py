"""What a project's plain tests pass to its code, and how that becomes inputs of targets."""
