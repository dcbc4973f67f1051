"""`python -m memoryhub` is the `memoryhub` command."""

from memoryhub.cli import main

main()
