"""The text of `info`."""

from typing import Any

from memprof.base.units import human_bytes, number_ranges, printable, some_of
from memprof.output.terminal.layout import BOLD, Style, TextColumn, render_table


def info_text(document: dict[str, Any], style: Style) -> str:
    """Return the document of `info --json` as text."""
    stages = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in document["seconds"].items())
    costs = {"memory": f"{human_bytes(document['memory_bytes'])} decoded", "time": stages}
    return "\n".join([*(_file(file, style) for file in document["files"]), _facts(costs)])


def _file(file: dict[str, Any], style: Style) -> str:
    is_raw, has_addresses = file["format"] == "raw", file["has_probe"] is not None
    facts = {
        "format": _format(file),
        "written by": f"clang {number_ranges(file['written_by'])}" if is_raw else "",
        "read by": _readers(file),
        "dumps": f"{file['dumps']:,}" if is_raw else "",
        "runs": f"{file['runs']:,}" if has_addresses else "",
        "contexts": f"{file['contexts']:,}",
        "allocations": f"{file['alloc_count']:,}",
        "bytes": f"{file['total_size']:,} ({human_bytes(file['total_size'])})",
        "histograms": "yes" if file["has_histograms"] else "no",
        "probe": _probe(file) if has_addresses else "",
        "sampled": _sampled(file["sampled"]),
        "processes": printable(some_of(list(map(_process, file["processes"])))),
        "lost": printable(some_of(list(map(_lost_process, file["lost_processes"])))),
        "modules": str(len(file["modules"])) if has_addresses else "",
    }
    modules = file["modules"]
    columns = [
        TextColumn("build id", [module["build_id"] or "none" for module in modules]),
        TextColumn("allocates", [human_bytes(module["total_size"]) for module in modules]),
        TextColumn("in stacks", [human_bytes(m["cumulative_size"]) for m in modules], optional=1),
        TextColumn("", list(map(_note, modules)), is_text=True),
    ]
    table = "\n" + render_table(columns, style) if modules else ""
    return f"{style.paint(printable(file['path']), BOLD)}\n{_facts(facts)}{table}"


def _format(file: dict[str, Any]) -> str:
    of = {"raw": "version ", "snapshot": "of raw version ", "indexed": "MemProf V"}
    form: str = file["format"]
    return f"{form}, {of[form]}{number_ranges(file['versions'])}" if form in of else form


def _probe(file: dict[str, Any]) -> str:
    if file["has_probe"]:
        return "yes"
    return "for some runs only" if file["processes"] else "no"


def _sampled(size: int | None) -> str:
    return f"one block for each {human_bytes(size)}; the figures are estimates" if size else ""


def _process(process: dict[str, Any]) -> str:
    return f"{process['name']} ({process['pid']}) {process['description']}"


def _lost_process(process: dict[str, Any]) -> str:
    return f"{process['name']} ({process['pid']}, {process['cause']})"


def _readers(file: dict[str, Any]) -> str:
    if file["read_by"]:
        return f"LLVM {number_ranges(file['read_by'])}"
    return {
        "indexed": "no clang: it lacks the fields that hints need, or its versions fit none",
        "indexed YAML": "no clang, until `memprof merge` makes it an index",
    }.get(file["format"], "memprof only")


def _note(module: dict[str, Any]) -> str:
    name = module["module"] if module["has_binary"] or not module["build_id"] else ""
    return f"{name} (program)".strip() if module["is_program"] else name


def _facts(facts: dict[str, str]) -> str:
    return "".join(f"  {name + ':':<13}{value}\n" for name, value in facts.items() if value)
