"""`survey`: every skill side by side."""
