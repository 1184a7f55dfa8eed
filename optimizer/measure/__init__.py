"""The bench, which gives graded cells within a budget."""
