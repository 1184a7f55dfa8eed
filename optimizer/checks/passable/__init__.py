"""Scripted agents show that every task can be passed, and can be failed."""
