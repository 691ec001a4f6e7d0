"""What a failure, a value and a result are."""
