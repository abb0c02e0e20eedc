"""An exception for each of the component's error codes."""

from typing import ClassVar


class MemorandumError(Exception):
    """The message says what to do next. Unless it says otherwise, the call has changed nothing."""

    code: ClassVar[str]


class InvalidInputError(MemorandumError, ValueError):
    code = "invalid_input"


class NotFoundError(MemorandumError, LookupError):
    code = "not_found"


class AlreadySupersededError(MemorandumError):
    code = "already_superseded"


class SensitiveContentError(MemorandumError):
    code = "sensitive_content"


class TooLargeError(MemorandumError):
    code = "too_large"


class UnavailableError(MemorandumError):
    code = "unavailable"


class InternalError(MemorandumError):
    code = "internal"


_BY_CODE = {error.code: error for error in MemorandumError.__subclasses__()}
