"""`export`: tasks as `claude plugin eval` cases."""
