#!/usr/bin/env python3
"""Django's usual entry point. It is the `memoryhub` command, so the embedded database is up while a command runs."""

from memoryhub.cli import main

if __name__ == "__main__":
    main()
