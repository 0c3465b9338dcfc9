"""The names of users' files, as records and tables hold them."""


def printable(name: str) -> str:
    """A file's name, with an escape such as \\xe9 for each byte that is not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
