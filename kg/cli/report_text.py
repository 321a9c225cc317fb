"""Plain-text rendering of a report for the terminal."""

from collections.abc import Callable, Sequence

import click

from ..opinions.reports import Report, formats
from ..opinions.reports.groups import COUNTS, Group
from ..opinions.reports.sections import SECTIONS
from ..vocab import Row
from .common import print_rows, to_single_line

_MAX_PRINTED_PERIODS = 12
_MAX_QUOTED_THEMES = 5
_MAX_QUOTE_LENGTH = 170


def print_report(result: Report, *, detailed_sections: Sequence[str] = ()) -> None:
    """Print `result`. Each of `detailed_sections` ("drivers", "changes") is printed with a separate table."""
    click.echo(to_single_line(f"{formats.format_headline(result)}: {_format_totals(result.summary)}"))
    if not result.summary["count"]:
        return
    # The trend is a chart in HTML but a long table in text, so print it last.
    for section in sorted(SECTIONS, key=lambda section: section.name == "trend"):
        for print_section in _PRINTERS[section.name]:
            print_section(result, section.name in detailed_sections)


def truncate_quote(quote: str) -> str:
    return quote if len(quote) <= _MAX_QUOTE_LENGTH else quote[: _MAX_QUOTE_LENGTH - 3] + "..."


def _print_themes(result: Report, is_detailed: bool) -> None:
    if not result.themes:
        return
    click.echo(
        f"\n{result.complaints:,} {result.theme_unit} hold a complaint, {result.unassigned:,} of them on no theme.\n"
    )
    effects = {row["theme"]: row for row in result.drivers}
    changes = {row["theme"]: row for row in result.changes}
    effect_header = f"effect on {result.driver_column}"
    rows = [
        _build_theme_row(theme)
        | {
            effect_header: formats.format_effect(effects.get(theme["theme"])),
            "change": formats.format_change(changes.get(theme["theme"])),
        }
        for theme in result.themes
    ]
    columns = ["Theme", "complaints", "share", "praise", effect_header, "change", "reasons"]
    print_rows(rows, columns=[name for name in columns if any(row[name] for row in rows)])
    if changes:
        click.echo(f"A change is in the share of all {result.theme_unit} that complain of the theme.")


def _build_theme_row(theme: Row) -> Row:
    return theme | {
        "Theme": theme["theme"],
        "share": f"{theme['share']:4.0%}",
        "reasons": formats.format_reasons(theme),
    }


def _print_theme_quotes(result: Report, is_detailed: bool) -> None:
    for theme in () if result.by else result.themes[:_MAX_QUOTED_THEMES]:
        if theme["quotes"]:
            narrower_themes = formats.format_narrower_themes(theme)
            _print_quotes(
                f"{theme['theme']}{f': {narrower_themes}' if narrower_themes else ''}", theme["quotes"]
            )


def _print_intents(result: Report, is_detailed: bool) -> None:
    for row in () if result.by else result.intents:
        _print_quotes(
            f"{row['documents']:,} {result.theme_unit} {formats.INTENT_TITLES[row['intent']]}", row["quotes"]
        )


def _print_criticism(result: Report, is_detailed: bool) -> None:
    if not result.by and formats.should_show_criticism(result):
        click.echo()
        rows = [
            row | {"Who": row["holder"], "criticises": row["target"], "quote": truncate_quote(row["example"])}
            for row in result.criticism
        ]
        print_rows(rows, columns=["Who", "criticises", "documents", "quote"])


def _print_groups(result: Report, is_detailed: bool) -> None:
    for group in result.groups:
        if result.by:
            _print_group(result, group)
        else:
            _print_topics(group)


def _print_subjects(result: Report, is_detailed: bool) -> None:
    if len(result.subjects) > 1:
        click.echo()
        rows = ({"subject": row["value"], **row} for row in result.subjects)
        print_rows(rows, columns=["subject", *_list_count_columns(result)])


def _print_trend(result: Report, is_detailed: bool) -> None:
    if not result.by and len(result.trend) > 1:
        click.echo()
        print_rows(result.trend[-_MAX_PRINTED_PERIODS:], columns=["period", *_list_count_columns(result)])


def _list_count_columns(result: Report) -> list[str]:
    return [name for name in COUNTS if name != "unscored" or result.summary[name]]


def _print_group(result: Report, group: Group) -> None:
    totals = f"{group.totals['count']:,} {result.group_unit}: {_format_totals(group.totals)}"
    click.echo(f"\n== {to_single_line(group.title)} == {totals}")
    if group.themes:
        click.echo()
        print_rows(
            map(_build_theme_row, group.themes), columns=["Theme", "complaints", "share", "praise", "reasons"]
        )
        for theme in group.themes[: _MAX_QUOTED_THEMES - 2]:
            if theme["quotes"]:
                _print_quotes(theme["theme"], theme["quotes"])
    _print_topics(group)


def _print_quotes(title: str, quotes: Sequence[str]) -> None:
    click.echo(f"\n{to_single_line(title)}")
    for quote in quotes:
        click.echo(f'  "{to_single_line(truncate_quote(quote))}"')


def _print_topics(group: Group) -> None:
    for title, topics in (("Criticised", group.criticised), ("Praised", group.praised)):
        if topics:
            click.echo()
            rows = [
                topic | {title: topic["name"], "quote": truncate_quote(topic["quotes"][0])}
                for topic in topics
            ]
            print_rows(rows, columns=[title, "positive", "negative", "mean", "quote"])


def _print_notes(result: Report, section: str, is_detailed: bool) -> None:
    for note in result.notes[section] if result.themes or is_detailed else ():
        click.echo(to_single_line(note))


def _print_drivers(result: Report, is_detailed: bool) -> None:
    _print_notes(result, "drivers", is_detailed)
    if not is_detailed or not result.drivers:
        return
    click.echo(
        "\n" + to_single_line(f"What a complaint does to {result.driver_column}, with a 95% interval:") + "\n"
    )
    print_rows(result.drivers)


def _print_changes(result: Report, is_detailed: bool) -> None:
    _print_notes(result, "changes", is_detailed)
    if not is_detailed or not result.change_tests:
        return
    if not result.changes:
        click.echo("\nNo theme changed by more than chance would explain.")
        return
    click.echo(
        f"\nThe share of {result.theme_unit} that complain of a theme, where it changed by more than chance:\n"
    )
    print_rows(
        {
            "theme": row["theme"],
            **{
                side: f"{row[side]:.1%} of {row[f'{side}_documents']:,} ({row[f'{side}_name']})"
                for side in ("before", "after")
            },
            "p": f"{row['p']:.2g}" if row["p"] >= 0.001 else "<0.001",
        }
        for row in result.changes
    )


def _format_totals(row: Row) -> str:
    counts = ", ".join(f"{row[label]:,} {label}" for label in ("positive", "neutral", "negative"))
    if row["unscored"]:
        counts += f", {row['unscored']:,} unscored (not English)"
    return f"{counts}; mean {row['mean']:+.2f}"


_PRINTERS: dict[str, Sequence[Callable[[Report, bool], None]]] = {
    "summary": (),
    "themes": (_print_themes,),
    "drivers": (_print_drivers,),
    # The notes on drivers and changes must directly follow the theme table, before the theme quotes.
    "changes": (_print_changes, _print_theme_quotes),
    "intents": (_print_intents,),
    "criticism": (_print_criticism,),
    "trend": (_print_trend,),
    "groups": (_print_groups,),
    "subjects": (_print_subjects,),
}
"""The print functions of each section. The summary has none, because it is the report's first line."""
