"""This module downloads files with known checksums, and never touches a file that is already in place."""

import re
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from importlib import metadata
from pathlib import Path
from time import sleep

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from giof.data import paths
from giof.errors import GiofError

CONNECT_TIMEOUT_S = 5.0
#: The longest silence, before a reply or in the middle of one.
READ_TIMEOUT_S = 60.0
#: The pause before the first retry. It doubles with each further one.
FIRST_PAUSE_S = 0.5
#: The longest wait that a server is granted. Zenodo's limits are per minute.
MAX_RETRY_AFTER_S = 120.0
_CHUNK_BYTES = 2**16
#: This file exists where giof runs from a checkout.
_PYPROJECT = Path(__file__).parents[3] / "pyproject.toml"


@dataclass(frozen=True)
class RemoteFile:
    """This says where a file comes from, its checksum ("md5:HEX" or "sha256:HEX"), and where it belongs."""

    url: str
    checksum: str
    path: Path

    def __post_init__(self) -> None:
        if not re.fullmatch(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}", self.checksum, re.IGNORECASE):
            raise GiofError(
                f"{self.path}: {self.checksum!r} is not a checksum; write md5: and 32 hex digits, or sha256: and 64"
            )

    @property
    def algorithm(self) -> str:
        """Give the checksum's algorithm, "md5" or "sha256"."""
        return self.checksum.partition(":")[0].lower()


class _CorruptReplyError(OSError):
    """A reply arrived, but it is not the file."""


#: The failures, apart from a server's own answers, that another attempt may not meet.
_TRANSIENT_ERRORS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
    _CorruptReplyError,
)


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
        except OSError as error:  # This includes every error of `requests`.
            raise GiofError(_instructions(absent[position:], error)) from error


def _is_in_place(file: RemoteFile) -> bool:
    """Tell whether the file is present, and raise an error if something else has its name."""
    if not (file.path.exists() or file.path.is_symlink()):
        return False
    try:
        found = paths.checksum(file.path, file.algorithm)
    except OSError as error:
        raise GiofError(f"{file.path}: cannot be read ({error.strerror}); repair it or move it away") from error
    if found != file.checksum.lower():
        raise GiofError(
            f"{file.path}: its checksum is {found}, not {file.checksum}; "
            f"move it away to have it downloaded from {file.url}"
        )
    return True


def _download_with_retries(file: RemoteFile, retries: int) -> None:
    """Repeat the whole download. urllib3's own retries end with the headers, and miss a body that fails."""
    for attempt in range(retries):
        try:
            _download(file)
            return
        except OSError as error:
            asked_pause = _retry_after(error)
            if not _is_transient(error) or asked_pause > MAX_RETRY_AFTER_S:
                raise
            pause = max(FIRST_PAUSE_S * 2**attempt, asked_pause)
            print(f"{file.path.name}: {_reason(error)}; trying again in {pause:.3g} s", file=sys.stderr)
        sleep(pause)
    _download(file)


def _download(file: RemoteFile) -> None:
    """Download to a draft beside the file's place, and put it there only if its checksum is right."""
    file.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=file.path.parent) as folder:
        draft = Path(folder) / file.path.name
        _save_reply(file.url, draft)
        found = paths.checksum(draft, file.algorithm)
        if found != file.checksum.lower():
            raise _CorruptReplyError(f"the reply, of {draft.stat().st_size:,} bytes, has the checksum {found}")
        _publish(draft, file)


def _save_reply(url: str, draft: Path) -> None:
    headers = {"User-Agent": f"giof/{_version()}"}  # Zenodo turns away the default agent of `requests`.
    with requests.get(url, headers=headers, stream=True, timeout=(CONNECT_TIMEOUT_S, READ_TIMEOUT_S)) as reply:
        reply.raise_for_status()
        length = reply.headers.get("Content-Length", "")
        total_bytes = int(length) if length.isdecimal() else None
        # With `disable=None`, the bar is shown on a terminal only.
        progress = tqdm(desc=draft.name, total=total_bytes, unit="B", unit_scale=True, disable=None)
        with progress, draft.open("wb") as output:
            for chunk in reply.iter_content(_CHUNK_BYTES):
                output.write(chunk)
                progress.update(len(chunk))


def _version() -> str:
    """Give the version of the checkout that giof runs from, or else of the installed package."""
    with suppress(OSError, ValueError, KeyError):
        project = tomllib.loads(_PYPROJECT.read_text(encoding="utf-8"))["project"]
        if project["name"] == "giof":
            return project["version"]
    try:
        return metadata.version("giof")
    except metadata.PackageNotFoundError:
        return "unknown"


def _publish(draft: Path, file: RemoteFile) -> None:
    try:
        file.path.hardlink_to(draft)  # Unlike a rename, this fails if the name has been taken meanwhile.
    except OSError:
        if not _is_in_place(file):  # The file system has no hard links.
            draft.rename(file.path)


def _is_transient(error: OSError) -> bool:
    """Tell whether another attempt could succeed."""
    if isinstance(error, requests.HTTPError):
        status = error.response.status_code
        return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500
    return isinstance(error, _TRANSIENT_ERRORS)


def _retry_after(error: OSError) -> float:
    """Give the seconds that a busy server asks us to wait, or 0 if it does not say so legibly."""
    if not isinstance(error, requests.HTTPError):
        return 0
    if error.response.status_code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return 0
    try:
        return Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _reason(error: OSError) -> str:
    """Say in a few words why a download failed."""
    if isinstance(error, requests.HTTPError):
        answer = f"the server answered {error.response.status_code} {error.response.reason}"
        if _retry_after(error) > MAX_RETRY_AFTER_S:
            asked = error.response.headers["Retry-After"]
            return f"{answer}, and asks for a wait of over {MAX_RETRY_AFTER_S:g} s (Retry-After: {asked})"
        return answer
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut short"
    if isinstance(error, requests.ConnectionError):
        if isinstance(error.__context__, ReadTimeoutError):  # Within the body, `requests` calls it no timeout.
            return f"the reply stalled for {READ_TIMEOUT_S:g} s"
        cause: BaseException = error
        while cause.__context__ is not None:
            cause = cause.__context__
        return f"the connection failed ({cause})"
    return str(error)


def _instructions(absent: Sequence[RemoteFile], error: OSError) -> str:
    lines = [
        f"Could not download {absent[0].url}: {_reason(error)}.",
        "Try again later, or put these files in place by hand:",
    ]
    for file in absent:
        lines.append(f"  {file.path}  from {file.url}  ({file.checksum})")
    lines.append("`make demo` needs no download.")
    return "\n".join(lines)
