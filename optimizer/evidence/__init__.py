"""Budgets, grids, statistics and confirmation."""
