"""What wordopt says about a run. All views share these sentences, and no code reads them."""
