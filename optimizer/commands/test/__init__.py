"""`test`: whether a change broke triggering."""
