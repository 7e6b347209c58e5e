"""`giof fill`: the same as `giof.fill`, from files to files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from giof.data.options import Options
from giof.data.paths import matching
from giof.errors import GiofError
from giof.filling.api import fill_with
from giof.filling.intake import Intake
from giof.filling.output import SHEET, check_format, check_targets, publish, split_name, write_table
from giof.filling.progress import Progress
from giof.filling.wording import as_flags


def run(**arguments: Any) -> None:
    try:
        _run(**arguments)
    except GiofError as error:
        raise GiofError(as_flags(" ".join(str(error).splitlines()))) from None
    except OSError as error:
        raise GiofError(f"{arguments['output']}: cannot be written ({error.strerror or error})") from None
    except MemoryError:
        raise GiofError("there is not enough memory; fill a shorter period or fewer sensors at a time") from None


def _run(
    readings: list[str],
    sensors: str | None,
    distances: str | None,
    model: str | None,
    output: Path,
    save_model: Path | None,
    quiet: bool,
    max_gap: str | None,
    drop_stuck: bool,
    unlocated: str | None,
    **options: Any,
) -> None:
    files, (stem, suffix, packed) = [path for pattern in readings for path in matching(pattern)], split_name(output)
    cells, health = (output.parent / f"{stem}.{name}{suffix}{packed}" for name in ("cells", "health"))
    picture, progress = output.parent / f"{stem}.gaps.png", Progress(not quiet, as_flags)
    targets = [output, cells, health, picture, *filter(None, [save_model])]
    check_format(output)
    check_targets(targets, [*files, *filter(None, [sensors, distances, model])])
    given = files, sensors, distances, model, max_gap, drop_stuck, unlocated
    result = fill_with(*given, Options(**options), progress, partial(_check_size, output))
    progress.say(f"\n{result}\n")
    write = _writer(result._intake, output)
    tables = {output: result.values, cells: result.cells, health: result.health}
    writers: dict[Path, Callable[[Path], None]] = {path: partial(write, frame) for path, frame in tables.items()}
    writers[picture] = result._write_picture
    if save_model:
        writers[save_model] = result._write_model
    publish(writers)
    progress.say(f"Wrote {', '.join(map(str, targets))}")


def _check_size(output: Path, intake: Intake) -> None:
    rows, columns = intake.form.shape
    if output.suffix.lower() == ".xlsx" and (
        max(rows, np.isnan(intake.values).sum()) >= SHEET[0] or columns > SHEET[1]
    ):
        raise GiofError(f"{output}: a sheet holds {SHEET[0]:,} rows of {SHEET[1]:,} columns; write .csv or .parquet")


def _writer(intake: Intake, output: Path) -> Callable[..., None]:
    """Text keeps the first file's separator and decimal mark, unless the suffixes ask for another."""
    first = intake.form.parts[0]
    old, new = (split_name(Path(path))[1].lower() for path in (first.table.path, output))
    separator = first.table.separator or ","
    separator = "\t" if new == ".tsv" else "," if separator == "\t" and new == ".csv" != old else separator
    return lambda frame, path: write_table(frame, separator, first.decimal, path)
