"""User-facing errors. Each message is one line that names the cause."""

from typing import ClassVar


class SenticGraphError(Exception):
    """Base of every error that is reported to the user rather than shown as a traceback."""


class InputError(SenticGraphError, ValueError):
    """A file, text, query or option that cannot be used as given."""


class LimitError(InputError):
    """Input that exceeds a documented limit."""


class StoreError(SenticGraphError):
    """A store that is missing, locked, corrupt or too new."""


class ModelError(SenticGraphError):
    """A pretrained model that is missing and cannot be fetched."""


class RefusedError(InputError):
    """An update, or a call to an endpoint that the operator has not allowed."""


class StoppedError(LimitError):
    """A query that exceeded a limit while running."""


class UnacceptableError(InputError):
    """A request that accepts none of the syntaxes available for its result."""


class BusyError(SenticGraphError):
    """A query that was rejected because the queue is full or no worker became available."""


class OptionAdviceMixin:
    """An error that an option resolves. The command line names the option, and a web page names its field."""

    option_advice: ClassVar[str]

    def __init__(self, problem: str) -> None:
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem}: {self.option_advice}"


class DateOrderError(OptionAdviceMixin, InputError):
    option_advice = "say which with --date-order"


class AmbiguousHeaderError(OptionAdviceMixin, InputError):
    option_advice = "say which with --header or --no-header"


class StaffValuesError(OptionAdviceMixin, InputError):
    option_advice = "name each value that means staff with --staff-value"


class IdCollisionError(OptionAdviceMixin, InputError):
    option_advice = "pass --source NAME to keep both, or --replace if these rows are to take their place"


class WorkerKilledError(OptionAdviceMixin, SenticGraphError):
    option_advice = "run this again with fewer --workers"
