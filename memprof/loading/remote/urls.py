"""Inputs that are URLs: folders and globs are listed, and files fetched, through fsspec."""

import os
import re
import string
import tempfile
from typing import Any
from urllib.parse import quote, urlsplit

from memprof.base.files.locks import WORK_FILE_PREFIX
from memprof.base.files.source import MAX_STREAM_BYTES, Source, read_source
from memprof.base.proxies import proxies
from memprof.base.units import human_bytes
from memprof.errors import MemprofError, without_secrets
from memprof.formats.readers import is_profile
from memprof.loading.inputs import Input, no_profiles_in
from memprof.loading.remote.errors import with_retries

SILENT_SECONDS = 60  # how long a web server may send nothing

_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_WILDCARD = re.compile(r"[*?\[]")
# Empty objects by which S3's console and Hadoop keep a folder, and a web index's sorting links.
_NO_FILE = re.compile(r"(/|_\$folder\$|/[?#][^/]*)$")


def expand_url(item: Input) -> list[Input]:
    """Return the files of a directory or a glob, or else the item itself."""
    return with_retries(item.name, lambda: _expanded(item))


def fetch(url: str) -> Source:
    """Download a file in one request, so that a failure has one cause and a retry starts afresh."""
    with tempfile.TemporaryDirectory(prefix="memprof-", ignore_cleanup_errors=True) as folder:
        copy = os.path.join(folder, "download")
        with_retries(url, lambda: _download(url, copy))
        return read_source(copy, is_profile, name=without_secrets(url))


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _escaped(url: str) -> str:
    """Escape only what cannot stand in a request, so that a signed URL is sent byte for byte."""
    parts = re.fullmatch(r"(?s)([^/]*//[^/?]*)([^?]*)(.*)", url)
    assert parts
    server, path, query = parts.groups()
    return server + quote(_LONE_PERCENT.sub("%25", path) + query, safe=string.punctuation)


def _filesystem(url: str) -> tuple[Any, str]:
    import fsspec

    if _is_web(url):  # not through `url_to_fs`, which would split a query at `::`
        return fsspec.filesystem("http", **_web_options(url)), url
    outermost = url.rpartition("::")[2]  # as in zip://runs/*::https://host/runs.zip
    options = {urlsplit(outermost).scheme: _web_options(outermost)} if _is_web(outermost) else {}
    filesystem, path = fsspec.core.url_to_fs(url, **options)
    return filesystem, path


def _web_options(url: str) -> dict[str, Any]:
    from urllib.request import getproxies, proxy_bypass

    from aiohttp import ClientTimeout

    # By default a download is ended after five minutes, however well it goes.
    timeout = ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
    client = {"timeout": timeout, "trust_env": True, "requote_redirect_url": False}
    options: dict[str, Any] = {"client_kwargs": client, "encoded": True}
    # With `trust_env`, aiohttp chooses again after each redirect, but only among http:// proxies.
    parts = urlsplit(url)
    if not getproxies().get(parts.scheme, "").startswith("http://"):
        proxy = proxies().get(parts.scheme)
        if proxy and not proxy_bypass(parts.netloc.rpartition("@")[2]):
            options["proxy"] = proxy
    return options


def _download(url: str, copy: str) -> None:
    from fsspec.callbacks import Callback

    def require_within_limit(size: int | None, value: int) -> None:
        if max(size or 0, value) > MAX_STREAM_BYTES:
            raise MemprofError(
                f"is larger than {human_bytes(MAX_STREAM_BYTES)}, the limit for a URL",
                path=url,
                remedy="if that size is expected, download it first",
            )

    filesystem, path = _filesystem(url)
    filesystem.get_file(
        _escaped(path) if _is_web(url) else path,
        copy,
        callback=Callback(hooks={"limit": require_within_limit}),
    )


def _expanded(item: Input) -> list[Input]:
    if _is_web(item.name):
        item = item._replace(origin=_escaped(item.name))
    url = item.name
    filesystem, path = _filesystem(url)
    filesystem.invalidate_cache()
    if _WILDCARD.search(urlsplit(url).path if _is_web(url) else path):
        return _matches(item, filesystem, path)
    # fsspec takes any web page for a directory, so only a trailing slash marks one.
    if not (url.endswith("/") or (not _is_web(url) and filesystem.isdir(path))):
        return [item]
    return _entries(item, filesystem, path)


def _entries(folder: Input, filesystem: Any, path: str) -> list[Input]:
    listed = filter(_is_file, filesystem.ls(path, detail=True))
    names = sorted({entry["name"].rpartition("/")[2] for entry in listed})
    if not names:
        raise no_profiles_in(folder.name)
    return [
        Input(f"{folder.name.rstrip('/')}/{name}", folder.weight, folder.name) for name in names
    ]


def _matches(item: Input, filesystem: Any, pattern: str) -> list[Input]:
    """Expand a glob as a shell would. A matching directory gives its raw profiles."""
    strictly = {"on_error": "raise"} if _is_web(item.name) else {}
    found = filesystem.glob(pattern, detail=True, **strictly)
    variable = pattern[pattern.rfind("/", 0, len(_WILDCARD.split(pattern)[0])) + 1 :]
    head, _, tail = item.name.rpartition(variable)
    fixed = len(pattern) - len(variable)
    inputs = []
    for path, entry in sorted(found.items()):
        match = item._replace(origin=f"{head}{path[fixed:]}{tail}")
        if _is_file(entry):
            inputs.append(match)
        elif entry["type"] == "directory" and path[fixed:].strip("/") and "**" not in pattern:
            inputs += _entries(match, filesystem, path)
    if inputs:
        return inputs
    if not _is_web(item.name) and filesystem.isfile(pattern):
        return [item]
    raise MemprofError("matches no file", path=item.name, remedy="check the pattern")


def _is_file(entry: dict[str, Any]) -> bool:
    name = entry["name"]
    is_unfinished = name.rpartition("/")[2].startswith(WORK_FILE_PREFIX)
    return entry["type"] == "file" and not _NO_FILE.search(name) and not is_unfinished
