"""The text of `info`."""

from typing import Any

from memprof.output.terminal import BOLD, Style, TextColumn, render_table
from memprof.units import human_bytes, number_ranges, printable


def info_text(document: dict[str, Any], style: Style) -> str:
    stages = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in document["seconds"].items())
    costs = {"memory": f"{human_bytes(document['memory_bytes'])} decoded", "time": stages}
    return "\n".join([*(_file(file, style) for file in document["files"]), _facts(costs)])


def _file(file: dict[str, Any], style: Style) -> str:
    version = f"version {number_ranges(file['versions'])}"
    is_raw = file["format"] == "raw"
    facts = {
        "format": f"{file['format']}, {'of raw ' * (file['format'] == 'snapshot')}{version}",
        "written by": f"clang {number_ranges(file['written_by'])}" * is_raw,
        "read by": f"LLVM {number_ranges(file['read_by'])}" if file["read_by"] else "memprof only",
        "dumps": f"{file['dumps']:,}" * is_raw,
        "runs": f"{file['runs']:,}",
        "contexts": f"{file['contexts']:,}",
        "allocations": f"{file['alloc_count']:,}",
        "bytes": f"{file['total_size']:,} ({human_bytes(file['total_size'])})",
        "histograms": "yes" if file["has_histograms"] else "no",
        "modules": str(len(file["modules"])),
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


def _note(module: dict[str, Any]) -> str:
    name = module["module"] if module["has_binary"] or not module["build_id"] else ""
    return f"{name} (program)".strip() if module["is_program"] else name


def _facts(facts: dict[str, str]) -> str:
    return "".join(f"  {name + ':':<13}{value}\n" for name, value in facts.items() if value)
