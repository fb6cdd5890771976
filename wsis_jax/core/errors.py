"""The errors that commands report in one line."""


class WsisError(Exception):
    """A failure that the user can act on. The message is one line and stands alone."""

    exit_code = 1


class InputError(WsisError, ValueError):
    """Bad input. The message names the file and the cause."""

    exit_code = 2
