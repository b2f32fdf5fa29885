"""Cache the inline chains of a file's addresses, so that only new addresses are looked up."""

from collections.abc import Callable, Sequence
from typing import Any

from memprof.model.frames import Frame, InlineChain, SourcePath
from memprof.symbols.cache import Cache, completely
from memprof.symbols.elf.file import ElfFile

FORMAT = 4  # raise it when the encoding changes, or the answer for any address
MAX_ADDRESSES = 50_000  # beyond this, an entry keeps only the current command's addresses

Chains = dict[int, InlineChain]


def cached_chains(
    cache: Cache,
    elf: ElfFile,
    view: str,
    addresses: Sequence[int],
    look_up: Callable[[Sequence[int]], list[InlineChain]],
) -> list[InlineChain]:
    """Returns `look_up(addresses)`, through the cache. Each `view` of a file has its own entry."""
    if not cache.serves(elf):
        return look_up(addresses)
    topic = f"{view}-chains-{FORMAT}"
    entry = cache.read(elf, topic)
    known = _decode(entry) if entry else {}
    if new := [address for address in addresses if address not in known]:
        found, is_complete = completely(lambda: look_up(new))
        known.update(zip(new, found, strict=True))
        if len(known) > MAX_ADDRESSES:
            known = {address: known[address] for address in addresses}
        if is_complete:
            cache.write(elf, topic, _encode(known))
    return [known[address] for address in addresses]


def _encode(chains: Chains) -> dict[str, Any]:
    names: dict[str, int] = {}
    paths: dict[tuple[str, str, tuple[str, ...]], int] = {}
    frames: dict[tuple[Any, ...], int] = {}

    def path(text: str) -> int:
        known = text if isinstance(text, SourcePath) else SourcePath.of(text, text)
        return paths.setdefault((text, known.entry, known.checksums), len(paths))

    def frame(f: Frame) -> int:
        name = names.setdefault(f.function, len(names))
        row = (name, path(f.file), f.line, f.column, path(f.decl_file), f.decl_line, f.folded_with)
        return frames.setdefault(row, len(frames))

    rows = [[address, *map(frame, chain)] for address, chain in chains.items()]
    return {"names": list(names), "paths": list(paths), "frames": list(frames), "chains": rows}


def _decode(entry: dict[str, Any]) -> Chains:
    names = entry["names"]
    paths = [SourcePath.of(*row) for row in entry["paths"]]
    frames = [
        Frame(names[name], paths[file], line, column, paths[home], first, True, 0, tuple(folded))
        for name, file, line, column, home, first, folded in entry["frames"]
    ]
    return {address: tuple([frames[row] for row in rows]) for address, *rows in entry["chains"]}
