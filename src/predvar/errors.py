"""The one exception that means "your input is at fault"."""


class PredvarError(ValueError):
    """Bad input or an impossible request. Commands print the message alone, so it names the cause.

    >>> import predvar
    >>> try:
    ...     predvar.detection([0.5], [0.9])
    ... except predvar.PredvarError as error:
    ...     print(error)
    familiar must be members x points x outputs, but has shape (1,)
    """
