"""`promote`, `review`, `revert` and `monitor`: ship a wording, and take it back."""
