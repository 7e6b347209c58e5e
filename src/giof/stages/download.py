"""Makes sure that a data set's files are in place. They are never outputs, so Snakemake never deletes them."""

from pathlib import Path

from giof.data.download import RemoteFile, fetch_all
from giof.errors import GiofError
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    remote, local = work.settings["remote"], work.settings["local"]
    if absent := [path for path in local if not Path(path).is_file()]:
        raise GiofError(f"there is no file {', '.join(absent)}; paths are relative to {Path.cwd()}")
    fetch_all([RemoteFile(file["url"], file["checksum"], Path(file["path"])) for file in remote])
    work.outputs["stamp"].touch()
    return {"summary": f"{len(remote) + len(local)} files in place"}
