"""The text of `rss`, and the line about the RSS in a summary."""

from collections.abc import Iterator

from memprof.analysis.resident.breakdown import Breakdown, parts_of_processes
from memprof.base.units import human_bytes, human_time, percent, plural
from memprof.model.residency import PARTS
from memprof.output.terminal.layout import Style, TextColumn, render_table

PART_CONTENTS = {
    "heap": "live blocks",
    "pinned": "headers and holes around live blocks",
    "free": "allocator's pages with no live block",
    "mapped": "the program's own anonymous mappings",
    "stacks": "threads' stacks",
    "static": "global variables",
    "files": "code, mapped files and shared memory",
    "other": "what is left",
}
PART_MEANINGS = {
    "heap": "blocks that the program allocated and has not freed",
    "pinned": "unused bytes on pages that a live block keeps resident. Either a few survivors lie "
    "among freed blocks (fragmentation), or the blocks are so small that their headers dominate",
    "free": "memory that the program has freed, and that the allocator keeps for reuse",
    "mapped": "memory that the program took with mmap or sbrk, as its own allocator, garbage "
    "collector or JIT does",
    "stacks": "the stacks of threads. A stack's pages stay resident once they were used, so look "
    "for many threads, deep recursion or large local arrays",
    "static": "the global variables of the program and its libraries. `nm --size-sort PROGRAM` "
    "lists the largest",
    "files": "code, mapped files and shared memory. Other processes can share these pages, and the "
    "kernel can drop those of files when memory is short",
    "other": "anonymous memory that came from neither malloc nor libc's mmap, as when a language "
    "runtime or a sanitizer makes the system call itself",
}
_TO_RELEASE = {
    "glibc": "Call malloc_trim(0) after freeing much; with many threads, also try "
    "MALLOC_ARENA_MAX=2",
    "jemalloc": "Shorten jemalloc's decay: MALLOC_CONF=background_thread:true,dirty_decay_ms:1000",
    "tcmalloc": "Set TCMALLOC_RELEASE_RATE=10, or call "
    "MallocExtension::instance()->ReleaseFreeMemory()",
    "mimalloc": "Call mi_collect(true) after freeing much",
}
TO_SPLIT = {
    "instrumented": "an instrumented build pads its blocks. Record the plain build to see them",
    "sampled": "only some blocks were recorded, and `heap` is an estimate. Record without "
    "--sample to see them",
}
_PARTS_IN_A_LINE, _FILES_SHOWN = 4, 3


def rss_line(peak: Breakdown) -> str:
    """`peak RSS: 48.0 MiB = mapped 40.0 MiB + heap 6.0 MiB + ...`, without the tiny parts."""
    large = [part for part in peak.ranked_parts[:_PARTS_IN_A_LINE] if 50 * part[1] >= peak.rss]
    terms = [f"{name} {human_bytes(size)}" for name, size in large]
    if rest := peak.rss - sum(size for _, size in large):
        terms.append(f"rest {human_bytes(rest)}")
    if peak.unseen:
        terms.append(f"unseen {human_bytes(peak.unseen)}")
    many = f" of {len(peak.processes):,} processes" if len(peak.processes) > 1 else ""
    return f"peak RSS{many}: {human_bytes(peak.whole_rss)} = {' + '.join(terms)}"


def pinned_line(peak: Breakdown) -> str:
    """Says which moment the pinned bytes of the sites are from, and what to expect of a change."""
    times = {
        each.pinned_time for _, each in peak.processes if each.pinned_time != each.peak.look.time
    }
    when = "at the peak RSS"
    if times:
        after = f", after {human_time(min(times))}" if len(peak.processes) == 1 else ""
        when = f"when the most was pinned{after}"
    return (
        f"Measured {when}. Without a site's blocks, the allocator could release its pinned bytes "
        "and its live ones."
    )


def rss_text(chosen: Breakdown, other: Breakdown, limit: int, words: str, style: Style) -> str:
    """`other` is the moment that was not asked for, and `words` are the arguments that name the
    profile in a further command."""
    sections = [style.paragraph(_headline(chosen)), _parts_table(chosen, other, style)]
    if len(chosen.processes) > 1:
        sections.append(_processes_table(chosen, limit, style))
    sections.append("".join(map(style.paragraph, _explanation(chosen, words))))
    sections.append("".join(map(style.paragraph, _limits(chosen))))
    return "\n".join(sections)


def _headline(result: Breakdown) -> str:
    subject = "peak RSS" if result.moment == "peak" else "RSS at the end"
    size = human_bytes(result.rss)
    if result.unseen:
        size = f"{human_bytes(result.whole_rss)}, of which a look at the pages saw {size}"
    if len(result.processes) == 1:
        ((process, _),), (look,) = result.processes, result.looks
        return f"{subject} of {process.name}: {size}, after {human_time(look.time)}"
    return (
        f"{subject} of {len(result.processes):,} processes: {size}, with shared memory counted "
        "once; they need not have run at the same time"
    )


def _size(size: int | None) -> str:
    return "-" if size is None else human_bytes(size)


def _parts_table(chosen: Breakdown, other: Breakdown, style: Style) -> str:
    names = sorted(PARTS, key=lambda name: -(chosen.parts[name] or 0))
    sizes = [chosen.parts[name] for name in names]
    shares = ["-" if size is None else percent(size, chosen.rss) for size in sizes]
    columns = [
        TextColumn("part", names, is_text=True),
        TextColumn(f"at {chosen.moment}", list(map(_size, sizes))),
        TextColumn("%", shares),
        TextColumn(f"at {other.moment}", [_size(other.parts[name]) for name in names], optional=1),
        TextColumn("what it is", [PART_CONTENTS[name] for name in names], is_text=True),
    ]
    return render_table(columns, style)


def _processes_table(result: Breakdown, limit: int, style: Style) -> str:
    shown = slice(limit or None)
    processes = [process for process, _ in result.processes[shown]]
    parts = parts_of_processes(result)[shown]
    columns = [
        TextColumn("process", [process.name for process in processes], is_text=True),
        TextColumn("pid", [str(process.pid) for process in processes]),
        TextColumn("RSS", [human_bytes(look.rss) for look in result.looks[shown]]),
        *(
            TextColumn(name, [_size(each[name]) for each in parts], optional=rank)
            for rank, (name, _) in enumerate(result.ranked_parts)
        ),
    ]
    more = len(result.processes) - len(processes)
    rest = f"and {plural(more, 'more process', 'more processes')}; -n 0 lists all" if more else ""
    return render_table(columns, style) + style.paragraph(rest)


def _explanation(result: Breakdown, words: str) -> Iterator[str]:
    """What the largest part means, and what to do next."""
    for name, size in result.ranked_parts[:1]:
        meaning = PART_MEANINGS[name]
        if name == "other" and result.unsplit:
            meaning = "mostly the allocator's pages, as far as live blocks do not fill them"
        yield f"The largest part is `{name}` ({percent(size, result.rss)}): {meaning}."
        live = "peak" if result.moment == "peak" else "live"
        if option := {"heap": live, "pinned": "pinned", "mapped": "mapped"}.get(name):
            yield f"To see the lines that cause it: memprof top --{option} --by line {words}"
        elif name == "free":
            allocator = result.processes[0][1].allocator
            yield f"{_TO_RELEASE.get(allocator, 'See how your allocator can release memory')}."
        elif name == "files":
            files = (f"{n} {human_bytes(size)}" for n, size in result.files[:_FILES_SHOWN])
            yield f"The largest: {', '.join(files)} (--json lists all)."


def _limits(result: Breakdown) -> Iterator[str]:
    if result.unsplit:
        yield f"`pinned` and `free` are missing, and count as `other`: {TO_SPLIT[result.unsplit]}."
    if result.moment == "peak":
        seen = percent(round(1000 * result.nearness), 1000)
        yield f"This look at the pages saw {seen} of the true peak."
    elif early := [process for process, each in result.processes if not each.is_final]:
        who = early[0].name if len(early) == 1 else f"{len(early):,} processes"
        yield f"The end of {who} could not be measured, so the last look before it is shown."
    if result.unmeasured:
        count = plural(result.unmeasured, "process", "processes")
        yield f"Not counted: {count} that ended before a look at the pages."
    yield f"The recorder's own {human_bytes(result.recorder)} are left out."
