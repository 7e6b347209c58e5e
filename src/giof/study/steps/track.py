"""The last steps of a study, which hand its files to DVC."""

import json
from collections.abc import Sequence
from pathlib import Path

from dvc.fs import localfs
from dvc.repo import Repo

from giof.study.pointers import md5, pointer_text
from giof.study.steps import Details, Work


def track_runs(work: Work) -> Details:
    """Write the pointer of the runs, and copy them into DVC's cache, from where `dvc push` sends them.

    Git holds this job's record but not those of the runs. So the record says what a clone must know of them.
    """
    results = work.every("prepare.json")[0].parents[4]
    files = [path for path in work.inputs if path.is_relative_to(results / "runs")]
    work.outputs["runs.dvc"].write_text(pointer_text(results, files, cached=True), newline="\n")
    with _repository() as repository:
        by_hash = {md5(path): str(path.absolute()) for path in files}
        repository.cache.local.add(list(by_hash.values()), localfs, list(by_hash))

    data = {}
    for path in work.every("prepare.json"):
        record = json.loads(path.read_bytes())
        data[record["settings"]["dataset"]] = {"fingerprint": record["fingerprint"], **record["details"]}
    scored = [*work.every("evaluate.json"), *work.every("score_predictions.json")]
    print(f"{len(files)} files tracked")
    return {"data": data, "scorings": [path.parent.name for path in scored]}


def track(work: Work) -> None:
    """Write the pointer of the reports, which git holds. This job's record marks the study as finished."""
    results = work.input("runs.parquet").parent
    _remove_dropped(results, work.inputs)
    artifacts = [path for path in work.inputs if path.suffix != ".dvc"]
    work.outputs["artifacts.dvc"].write_text(pointer_text(results, artifacts, cached=False), newline="\n")
    print(f"{len(artifacts)} files tracked")


def _remove_dropped(results: Path, kept: Sequence[Path]) -> None:
    """Remove the reports that only an earlier state of the study made."""
    optional = ["tables/table4.*", "tables/variants.*", "reused.csv", "metrics/*.yaml", "report.html"]
    optional += [f"records/{step}-*.json" for step in ("table4", "variants", "reuse")]
    for pattern in optional:
        for path in set(results.glob(pattern)) - set(kept):
            path.unlink()


def _repository() -> Repo:
    """Open DVC's repository without git, so that this also works in a zip download."""
    if not Path(".dvc/config").exists():
        Path(".dvc").mkdir(exist_ok=True)
        Path(".dvc/config").write_text("[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n")
    return Repo(".", config={"core": {"no_scm": True}})
