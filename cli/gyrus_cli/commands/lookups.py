"""The look-up commands."""

COMMANDS = ()
