"""The environment variables and control files that debuginfod-client-config(7) describes."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from memprof.base.files.text import read_text
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.symbols.cache import cache_home

# The variables that set limits, and their defaults. 0 means no limit.
LIMITS = {"DEBUGINFOD_TIMEOUT": 90, "DEBUGINFOD_MAXTIME": 900, "DEBUGINFOD_MAXSIZE": 4 << 30}
_MISS_SECONDS = 600
_NO_LIMIT = 1 << 62
_SERVER = re.compile(
    r"(?P<scheme>\w+://)?(?:(?P<login>(?!/)(?:[^/]*|[^/:]*:(?!\d*/).*))@)?(?P<rest>.*)"
)
_HEADER = re.compile(r"(?m)^([\w!#$%&'*+.^`|~-]+):[ \t]*(.*\S)", re.ASCII)


class Server(NamedTuple):
    url: str  # without a user name and password
    headers: dict[str, bytes]  # which may hold secrets
    needs_signatures: bool  # it is listed after `ima:enforcing`


def configured_servers() -> list[Server]:
    """Return the servers in DEBUGINFOD_URLS, in order. One with no scheme speaks HTTP."""
    servers, needs_signatures = [], False
    for word in os.environ.get("DEBUGINFOD_URLS", "").split():
        if re.fullmatch("ima:[a-z]+", word):
            needs_signatures = word != "ima:ignore"
            continue
        parts = _SERVER.fullmatch(word)
        assert parts
        headers = {}
        if login := parts["login"]:
            secret = unquote_to_bytes(os.fsencode(login if ":" in login else f"{login}:"))
            headers["Authorization"] = b"Basic " + b64encode(secret)
        url = (parts["scheme"] or "http://") + parts["rest"].rstrip("/")
        servers.append(Server(url, headers, needs_signatures))
    return servers


def extra_headers() -> dict[str, bytes]:
    """Return the `Name: value` lines of DEBUGINFOD_HEADERS_FILE. Other lines are skipped."""
    path = os.environ.get("DEBUGINFOD_HEADERS_FILE")
    try:
        text = read_text(path, "a file of HTTP headers") if path else ""
    except MemprofError as error:
        warn(f"DEBUGINFOD_HEADERS_FILE is not used: {error}")
        return {}
    return {name: os.fsencode(value) for name, value in _HEADER.findall(text)}


def cache_folder() -> Path:
    """Return the directory of downloads, which is shared with gdb and elfutils."""
    older = os.path.expanduser("~/.debuginfod_client_cache")
    usual = older if os.path.isdir(older) else cache_home() / "debuginfod_client"
    return Path(os.environ.get("DEBUGINFOD_CACHE_PATH") or usual)


def miss_seconds() -> int:
    """Return for how long a server that lacked a file is not asked for it again."""
    with suppress(OSError, ValueError):
        return int((cache_folder() / "cache_miss_s").read_bytes())
    return _MISS_SECONDS


def limit(variable: str) -> int:
    """Return the value of one of `LIMITS`."""
    text = os.environ.get(variable, "").strip() or str(LIMITS[variable])
    try:
        value = int(text)
    except ValueError:
        raise MemprofError(
            f"{variable} is {text!r}", remedy="set it to a whole number, or unset it"
        ) from None
    return min(value, _NO_LIMIT) if value > 0 else _NO_LIMIT
