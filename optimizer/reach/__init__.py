"""Free proof that wording arrives, and what real use shows."""
