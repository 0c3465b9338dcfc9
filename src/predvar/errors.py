"""The one exception that means "your input is at fault"."""


class PredvarError(ValueError):
    """Bad input or an impossible request. Commands print the message alone, so it names the cause."""
