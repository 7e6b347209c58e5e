"""Writes the study's two DVC pointers, and copies the runs into DVC's cache, from where `dvc push` sends them."""

import json
from pathlib import Path

from dvc.fs import localfs
from dvc.repo import Repo

from giof.stages._work import Details, Work
from giof.study.pointers import md5, pointer_text


def run(work: Work) -> Details:
    """The role of each input is its path."""
    folder, paths = work.settings["folder"], list(work.inputs)
    for path in work.settings["dropped"]:  # What only an earlier state of the study made.
        Path(path).unlink(missing_ok=True)
    runs = [path for path in paths if path.startswith(f"{folder}/runs/")]
    work.outputs["runs"].write_text(pointer_text(folder, runs, cached=True), newline="\n")
    work.outputs["artifacts"].write_text(pointer_text(folder, {*paths} - {*runs}, cached=False), newline="\n")
    with _repository() as repository:
        by_hash = {md5(path): str(Path(path).absolute()) for path in runs}
        repository.cache.local.add(list(by_hash.values()), localfs, list(by_hash))
    # Git holds this job's record but not those of the runs, so an audit of a bare clone reads them from here.
    made = {path: json.loads(Path(path).read_bytes())["fingerprint"] for path in runs if path.endswith(".json")}
    return {"summary": f"{len(paths)} files tracked", "fingerprints": made}


def _repository() -> Repo:
    """Git plays no part, so this also works in a zip download and for a study that git ignores."""
    if not Path(".dvc/config").exists():
        Path(".dvc").mkdir(exist_ok=True)
        Path(".dvc/config").write_text("[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n")
    return Repo(".", config={"core": {"no_scm": True}})
