"""Download files with known checksums, and never touch a file that is already in place."""

import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from giof.errors import GiofError

CONNECT_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 60.0
FIRST_PAUSE_S = 0.5  # doubles with each retry


@dataclass(frozen=True)
class RemoteFile:
    """Where a file comes from, its checksum ("md5:HEX" or "sha256:HEX"), and where it belongs."""

    url: str
    checksum: str
    path: Path

    def __post_init__(self) -> None:
        if not re.fullmatch(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}", self.checksum, re.IGNORECASE):
            raise GiofError(
                f"{self.path}: {self.checksum!r} is not a checksum; write md5: and 32 hex digits, or sha256: and 64"
            )


class _CorruptReplyError(OSError):
    """A reply arrived, but it is not the file."""


def fetch(url: str, checksum: str, path: Path, *, retries: int = 3) -> None:
    """Make sure that `path` holds the file with this checksum, downloading it only if it is absent."""
    fetch_all([RemoteFile(url, checksum, path)], retries=retries)


def fetch_all(files: Sequence[RemoteFile], *, retries: int = 3) -> None:
    """Verify the files that are present, then download the others.

    A present file with another checksum is an error, and stays as it is. The first download that fails
    after `retries` further attempts stops the rest, with a list of the files to place by hand.
    """
    absent = [file for file in files if not _is_in_place(file)]
    for position, file in enumerate(absent):
        try:
            _download_with_retries(file, retries)
        except OSError as error:  # which includes every error of `requests`
            raise GiofError(_instructions(absent[position:], error)) from error


def _checksum(path: Path, like: str) -> str:
    algorithm = like.partition(":")[0].lower()
    return f"{algorithm}:{pooch.file_hash(str(path), alg=algorithm)}"


def _is_in_place(file: RemoteFile) -> bool:
    """Whether the file is present. Raises if something else has its name."""
    if not (file.path.exists() or file.path.is_symlink()):
        return False
    try:
        found = _checksum(file.path, file.checksum)
    except OSError as error:
        raise GiofError(f"{file.path}: cannot be read ({error.strerror}); repair it or move it away") from error
    if found != file.checksum.lower():
        raise GiofError(
            f"{file.path}: its checksum is {found}, not {file.checksum}; "
            f"move it away to have it downloaded from {file.url}"
        )
    return True


def _download_with_retries(file: RemoteFile, retries: int) -> None:
    for attempt in range(retries):
        try:
            return _download(file)
        except OSError as error:
            if not _may_pass(error):
                raise
        time.sleep(FIRST_PAUSE_S * 2**attempt)
    return _download(file)


def _download(file: RemoteFile) -> None:
    # `pooch.retrieve` would overwrite whatever is at the destination, so only its downloader is used.
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=(CONNECT_TIMEOUT_S, READ_TIMEOUT_S))
    file.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=file.path.parent) as folder:
        draft = Path(folder) / file.path.name
        downloader(file.url, str(draft), None)
        found = _checksum(draft, file.checksum)
        if found != file.checksum.lower():
            raise _CorruptReplyError(f"the reply, of {draft.stat().st_size:,} bytes, has the checksum {found}")
        _publish(draft, file)


def _publish(draft: Path, file: RemoteFile) -> None:
    try:
        file.path.hardlink_to(draft)  # unlike a rename, this fails if the name has been taken meanwhile
    except OSError:
        if not _is_in_place(file):  # the file system has no hard links
            draft.rename(file.path)


def _may_pass(error: OSError) -> bool:
    """Whether another attempt could succeed. A host that never answers is not waited for twice."""
    if isinstance(error, requests.HTTPError):
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    if isinstance(error, requests.ConnectTimeout):
        return False
    return isinstance(error, requests.RequestException | _CorruptReplyError)


def _reason(error: OSError) -> str:
    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut short"
    if isinstance(error, requests.ConnectionError):
        cause: BaseException = error
        while cause.__context__ is not None:
            cause = cause.__context__
        return f"the connection failed ({cause})"
    return str(error)


def _instructions(absent: Sequence[RemoteFile], error: OSError) -> str:
    return "\n".join(
        [
            f"Could not download {absent[0].url}: {_reason(error)}.",
            "Try again later, or put these files in place by hand:",
            *(f"  {file.path}  from {file.url}  ({file.checksum})" for file in absent),
            "`make demo` needs no download.",
        ]
    )
