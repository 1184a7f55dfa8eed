"""`tune`: search within the limits, then confirm."""
