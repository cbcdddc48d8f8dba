"""The errors that bad input raises. Each message is one line that names the cause."""


class GoformerError(ValueError):
    """The base of every error that the package raises for bad input."""


class InvalidMoveError(GoformerError):
    """Text or a number that names no point of the board."""


class IllegalMoveError(GoformerError):
    """A well-formed move that the rules forbid."""


class RecordError(GoformerError):
    """A game record that cannot be read.

    `cause` is a short fixed label, such as `"illegal move"`, by which rejections are counted.
    """

    def __init__(self, message: str, cause: str = "malformed") -> None:
        super().__init__(message)
        self.cause = cause


class DatasetError(GoformerError):
    """A dataset that is missing, unfinished, of a newer format or unfit for the job."""


class ModelError(GoformerError):
    """A model that is missing, damaged, of the wrong kind or made for another board."""


class EngineError(GoformerError):
    """An outside program that is missing, crashed, hung or refused a command."""


def first_line(error: BaseException) -> str:
    """Shorten another library's error to something that fits in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
