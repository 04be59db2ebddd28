"""Reads a results file, and tells its format from what is in it."""

from __future__ import annotations

from pathlib import Path

from gemmlab.readers import benchmark_json, clblast, lab_csv
from gemmlab.readers.sheet import LineError, find_sheet
from gemmlab.results import Results, UsageError

MOST_BYTES = 100 << 20


def read(path: Path) -> Results:
    """The rows as they stand in the file. Raises UsageError with the file, the line and the cause."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MOST_BYTES:
        raise UsageError(f"{path} is over the limit of {MOST_BYTES >> 20} MB")
    try:
        return parse(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f'{path}:{line}: this is not UTF-8 text; save it as "CSV UTF-8"') from error
    except LineError as error:
        raise UsageError(f"{path}:{error.line}: {error.cause}") from error


def parse(text: str) -> Results:
    if text.lstrip().startswith("{"):
        return Results(rows=benchmark_json.read_rows(text))
    sheet = find_sheet(text, [lab_csv.RESULT_COLUMNS, lab_csv.TRIAL_COLUMNS, lab_csv.TRACE_COLUMNS, clblast.COLUMNS])
    if sheet.format == lab_csv.TRIAL_COLUMNS:
        results = Results(trials=lab_csv.read_trials(sheet))
    elif sheet.format == lab_csv.TRACE_COLUMNS:
        results = Results(traced_bytes=lab_csv.read_traced_bytes(sheet))
    else:
        results = Results(rows=(clblast if sheet.format == clblast.COLUMNS else lab_csv).read_rows(sheet))
    if not results.rows and not results.trials and not results.traced_bytes:
        raise LineError(sheet.header_line, "there are no results under the header")
    return results
