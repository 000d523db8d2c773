"""`fetch`."""


def fetch() -> None:
    raise NotImplementedError
