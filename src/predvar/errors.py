"""The one exception that means "your input is at fault"."""


class PredvarError(ValueError):
    """Bad input or an impossible request. Commands print the message alone, so it names the cause.

    Example:
        >>> import predvar
        >>> try:
        ...     predvar.detection([0.5], [])
        ... except predvar.PredvarError as error:
        ...     print(error)
        unfamiliar needs at least one point, but has shape (0,)
    """
