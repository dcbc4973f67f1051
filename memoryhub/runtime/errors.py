"""The one error that the command line shows as a sentence, with no traceback."""


class StartupError(Exception):
    """Something on this machine stops memoryhub from starting. The message names the cause and the remedy."""
