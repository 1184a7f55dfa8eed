"""The command line of each job in `commands/`, under the same name."""
