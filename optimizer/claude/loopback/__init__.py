"""A Messages API on loopback, and the free questions that are put to the binary there."""
