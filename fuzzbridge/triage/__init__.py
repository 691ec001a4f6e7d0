"""A finding's life: save, confirm, shrink, status."""
