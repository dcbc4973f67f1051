"""One module for each `memoryhub` command."""
