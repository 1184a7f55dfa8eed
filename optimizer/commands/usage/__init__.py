"""`usage`: what real conversations show."""
