"""Warnings that an option resolves. Each is a message string whose type lets a web page reword it."""

from typing import ClassVar, Self


class Notice(str):
    option_advice: ClassVar[str]
    problem: str

    def __new__(cls, problem: str) -> Self:
        notice = super().__new__(cls, f"{problem}. {cls.option_advice}")
        notice.problem = problem
        return notice

    def __getnewargs__(self) -> tuple[str]:
        return (self.problem,)


class UnreadColumnsNotice(Notice):
    option_advice = "To read one, name it with --text-column"


class StaffRowsNotice(Notice):
    option_advice = 'To read them too, pass --speaker-column ""'


class PossibleSpeakerNotice(Notice):
    option_advice = "To leave out the staff's rows, name it with --speaker-column"


class PlaceholderNotice(Notice):
    option_advice = "If people wrote it, pass --keep-placeholders"


class DamagedTextNotice(Notice):
    option_advice = "If the file has another encoding, name it with --encoding"


class JoinedSourceNotice(Notice):
    option_advice = "To keep a file apart, pass --source NAME"


class SeparateSourceNotice(Notice):
    option_advice = "To add a file to a source, pass --source NAME"
