"""Errors whose message is written for the user: the command and the pages show it as is."""


class FintweetError(Exception):
    """The base class, which the command and the pages catch."""


class InputError(FintweetError):
    """A file, a column or an argument cannot be used."""


class ModelError(FintweetError):
    """A model is missing, damaged or from a newer release."""


class CaseError(FintweetError):
    """A saved case is missing, damaged or from a newer release."""
