"""A decoded trace in the layout of LLDB's `thread trace dump info`, with an instruction count."""

from collections.abc import Iterator
from typing import Any

from memprof.traces.pt.threads import DecodedTrace, Schedule, Thread
from memprof.traces.pt.timeline import ERROR, FATAL_ERROR

_DECODING = "Decoding instructions"
_CORRELATION = "Context switch and Intel PT traces correlation"

Json = dict[str, Any]


def as_json(trace: DecodedTrace) -> list[Json]:
    """Return LLDB's `--json` object for each thread."""
    shared = _global_stats(trace.schedule)
    return [
        {
            "traceTechnology": "intel-pt",
            "threadStats": _thread_stats(trace, thread),
            "globalStats": shared,
        }
        for thread in trace.threads
    ]


def as_text(trace: DecodedTrace) -> str:
    """Return LLDB's text report of all threads."""
    return "".join(
        f"{line}\n"
        for thread, info in zip(trace.threads, as_json(trace), strict=True)
        for line in _lines(thread, info["threadStats"], info["globalStats"])
    )


def _thread_stats(trace: DecodedTrace, thread: Thread) -> Json:
    timeline = thread.timeline
    events = timeline.kinds()
    fatal, other = events.pop(FATAL_ERROR, 0), events.pop(ERROR, 0)
    memory = timeline.lldb_memory(trace.conversion)
    stats = {
        "tid": thread.tid,
        "traceItemsCount": timeline.items,
        "instructionCount": timeline.instructions,
        "memoryUsage": {
            "totalInBytes": str(memory),
            "avgPerItemInBytes": memory / timeline.items if timeline.items else None,
        },
        "timingInSeconds": {_DECODING: round(thread.seconds, 3)},
        "events": {
            "totalCount": events.total(),
            "individualCounts": dict(reversed(events.items())),
        },
        "errors": {
            "totalCount": fatal + other,
            "libiptErrors": {},  # LLDB counts these among the others
            "fatalErrors": fatal,
            "otherErrors": other,
        },
    }
    if trace.schedule:
        stats |= {"continuousExecutions": len(thread.executions), "PSBBlocks": len(thread.blocks)}
    return stats


def _global_stats(schedule: Schedule | None) -> Json:
    if schedule is None:
        return {"timingInSeconds": {}}
    return {
        "timingInSeconds": {_CORRELATION: round(schedule.seconds, 3)},
        "totalUnattributedPSBBlocks": schedule.unattributed_blocks,
        "totalCountinuosExecutions": len(schedule.executions),  # LLDB has both spellings
        "totalPSBBlocks": schedule.block_count,
        "totalContinuousExecutions": len(schedule.executions),
    }


def _lines(thread: Thread, stats: Json, shared: Json) -> Iterator[str]:
    yield f"\nthread #{thread.number}: tid = {thread.tid}"
    yield "\n  Trace technology: intel-pt"
    yield f"\n  Total number of trace items: {stats['traceItemsCount']}"
    yield f"  Total number of instructions: {stats['instructionCount']}"
    yield from _memory_lines(thread, stats["memoryUsage"])
    for title, source in (("this thread", stats), ("global tasks", shared)):
        yield f"\n  Timing for {title}:"
        yield from (f"    {task}: {time:.2f}s" for task, time in source["timingInSeconds"].items())
    yield "\n  Events:"
    yield f"    Number of individual events: {stats['events']['totalCount']}"
    yield from (f"      {kind}: {n}" for kind, n in stats["events"]["individualCounts"].items())
    yield "\n  Errors:"
    yield f"    Number of individual errors: {stats['errors']['totalCount']}"
    yield f"      Number of fatal errors: {stats['errors']['fatalErrors']}"
    yield f"      Number of other errors: {stats['errors']['otherErrors']}"
    if "PSBBlocks" in stats:
        yield from _per_cpu_lines(stats, shared)


def _memory_lines(thread: Thread, memory: Json) -> Iterator[str]:
    yield "\n  Memory usage:"
    if thread.raw:
        yield f"    Raw trace size: {thread.raw.size // 1024} KiB"
    total, average = int(memory["totalInBytes"]) / 1024, memory["avgPerItemInBytes"]
    yield f"    Total approximate memory usage (excluding raw trace): {total:.2f} KiB"
    if average is not None:
        yield f"    Average memory usage per item (excluding raw trace): {average:.2f} bytes"


def _per_cpu_lines(stats: Json, shared: Json) -> Iterator[str]:
    yield "\n  Multi-cpu decoding:"
    yield f"    Total number of continuous executions found: {shared['totalContinuousExecutions']}"
    yield f"    Number of continuous executions for this thread: {stats['continuousExecutions']}"
    yield f"    Total number of PSB blocks found: {shared['totalPSBBlocks']}"
    yield f"    Number of PSB blocks for this thread: {stats['PSBBlocks']}"
    unattributed = shared["totalUnattributedPSBBlocks"]
    yield f"    Total number of unattributed PSB blocks found: {unattributed}"
