"""Why a URL could not be read, and whether to try again. Each fsspec backend has its own errors."""

import ssl
import time
from collections.abc import Callable, Iterator
from http.client import responses
from typing import NamedTuple, TypeVar

from memprof.base.units import plural
from memprof.errors import MemprofError

Result = TypeVar("Result")

PAUSES = (0.5, 1, 2, 4)  # seconds before each further attempt
MAX_RETRY_AFTER = 30  # the longest pause that a server may ask for

_TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504)
_CHECK_THE_URL = "check the URL"
_CHECK_ACCESS = "check the credentials and permissions, here and on the workers"
_CHECK_THE_SERVER = "check the server and the network, and try again"


class _Diagnosis(NamedTuple):
    cause: str
    remedy: str
    is_temporary: bool = False


def with_retries(url: str, work: Callable[[], Result]) -> Result:
    """Call `work`, and again after a temporary failure. Any other becomes a MemprofError.

    Its `__cause__` is a FileNotFoundError or a PermissionError where that applies.
    """
    attempts = 0
    while True:
        attempts += 1
        try:
            return work()
        except (MemprofError, MemoryError):
            raise
        except Exception as error:
            cause, remedy, is_temporary = _diagnose(error, url)
            if is_temporary and attempts <= len(PAUSES) and not _was_retried(error):
                time.sleep(max(PAUSES[attempts - 1], _retry_after(error)))
                continue
            tries = f" in {plural(attempts, 'attempt')}" if attempts > 1 else ""
            raise MemprofError(f"cannot read it{tries}: {cause}", path=url, remedy=remedy) from (
                PermissionError(cause) if remedy == _CHECK_ACCESS else error
            )


def _diagnose(error: Exception, url: str) -> _Diagnosis:
    chain = list(_chain(error))
    text = str(error).partition("\n")[0].replace(url, "it").rstrip(".") or type(error).__name__
    if answer := next(filter(None, map(_answer, chain)), None):
        status, detail = answer
        cause = f"the server answers {status} {responses.get(status, '')}".rstrip() + detail
        if status in _TEMPORARY_STATUSES:
            return _Diagnosis(cause, _CHECK_THE_SERVER, is_temporary=True)
        return _Diagnosis(cause, _CHECK_ACCESS if status in (401, 403) else _CHECK_THE_URL)
    if isinstance(error, FileNotFoundError):
        return _Diagnosis(
            "not found (404)" if url.startswith("http") else "not found", _CHECK_THE_URL
        )
    if isinstance(error, PermissionError) or "Credential" in type(error).__name__:
        return _Diagnosis(text, _CHECK_ACCESS)
    if any(isinstance(each, ssl.SSLCertVerificationError) for each in chain):
        return _Diagnosis(text, "check the server's certificate, or name its CA in SSL_CERT_FILE")
    if any(isinstance(each, TimeoutError) for each in chain):
        return _Diagnosis("the server does not answer", _CHECK_THE_SERVER, is_temporary=True)
    if any(isinstance(each, ConnectionRefusedError) for each in chain):
        return _Diagnosis("the connection is refused", _CHECK_THE_SERVER, is_temporary=True)
    if any(map(_is_network_error, chain)):
        return _Diagnosis(f"the connection fails ({text})", _CHECK_THE_SERVER, is_temporary=True)
    if isinstance(error, OSError):
        return _Diagnosis(text, "check the URL, and the free space in the workers' TMPDIR")
    return _Diagnosis(
        text, "check the URL, and that fsspec's package for it is installed here and on the workers"
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _answer(error: BaseException) -> tuple[int, str] | None:
    """The HTTP status in an error of aiohttp or botocore, and what S3 adds to it."""
    if isinstance(status := getattr(error, "status", None), int) and status >= 400:
        return status, ""
    if isinstance(response := getattr(error, "response", None), dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        code = str(response.get("Error", {}).get("Code", ""))
        return (status, f" ({code})" if code.isalpha() else "") if status else None
    return None


def _is_network_error(error: BaseException) -> bool:
    """Whether it is a network error. Classes are matched by name, as the backends are optional."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    return bool(kinds & {"ConnectionError", "ClientConnectionError", "ClientPayloadError"})


def _was_retried(error: Exception) -> bool:
    """S3's client has made attempts of its own."""
    return any(type(each).__module__.startswith("botocore") for each in _chain(error))


def _retry_after(error: Exception) -> int:
    asked = str((getattr(error, "headers", None) or {}).get("Retry-After", ""))
    return min(int(asked), MAX_RETRY_AFTER) if asked.isdecimal() else 0
