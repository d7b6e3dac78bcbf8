"""The errors and the warning that Motivic raises. Every message is one line naming the cause."""


class MotivicError(Exception):
    """The root of every error that Motivic raises on purpose."""


class ReadError(MotivicError):
    """A file could not be read as a melody."""


class WriteError(MotivicError):
    """A tune could not be written."""


class RequestError(MotivicError, ValueError):
    """An argument is out of range, or asks for something impossible."""


class ModelError(MotivicError):
    """A model folder is missing, damaged or too new."""


class MotivicWarning(UserWarning):
    """The answer is usable, but is not all that was asked for."""
