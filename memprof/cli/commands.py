"""The commands, grouped by job, with their summaries and examples. Imports nothing, for speed."""

GROUPS = {
    "record": {
        "run": "run any program, save its heap profile, and summarize it",
        "watch": "show the top sites of a running `memprof run`",
        "flags": "print the compiler flags that add access counts, or apply hints",
        "probe": "write the recorder library, to preload it yourself",
    },
    "find out where the memory goes": {
        "rss": "split the resident memory into heap, fragmentation and more",
        "top": "list the lines behind the peak, leaks, growth or churn",
        "holders": "list the variables and fields that hold the memory",
        "fields": "list how each field of a type is used, and smaller layouts",
        "report": "write one self-contained HTML page",
    },
    "compare builds": {
        "diff": "list what changed between two builds",
        "check": "fail CI on growth, leaks, budgets or a bad profile",
    },
    "work with profile files": {
        "merge": "make one profile from many runs, or convert one",
        "export": "write pprof, folded stacks or CSV",
        "info": "describe the contents of profile files",
        "show": "print what `llvm-profdata show --memory` prints",
        "versions": "print which LLVM release writes and reads what",
    },
    "other": {
        "xray": "account for the latencies in an XRay log",
        "pt": "summarize an Intel PT trace saved by LLDB",
        "completion": "print the script for tab completion in your shell",
    },
}
COMMANDS = tuple(name for group in GROUPS.values() for name in group)

EXAMPLES = {
    "run": (
        "memprof run -- ./app input.txt",
        "memprof run --holders -o app.parquet -- ./app",
        "memprof run --sample 512KiB --duration 600 -- ./server",
    ),
    "watch": ("memprof run -- ./server & memprof watch $!",),
    "flags": (
        "clang++ -O2 $(memprof flags) app.cpp -o app",
        "clang++ -O2 $(memprof flags --fields) app.cpp -o app",
    ),
    "probe": ("memprof probe -o probe.so && LD_PRELOAD=$PWD/probe.so ./app",),
    "rss": ("memprof rss app.memprof.parquet",),
    "top": (
        "memprof top app.memprof.parquet --peak --by line",
        "memprof top app.memprof.parquet --leaked --by context",
    ),
    "holders": ("memprof holders app.memprof.parquet --at end --depth 3",),
    "fields": ("memprof fields app.memprof.parquet --type Order",),
    "report": ("memprof report app.memprof.parquet -o app.html",),
    "diff": ("memprof diff before.parquet after.parquet --by line",),
    "check": ("memprof check new.parquet --baseline old.parquet --max-growth 5%",),
    "merge": (
        "memprof merge runs/ -b app -o all.parquet",
        "memprof merge app.memprof.parquet -o app.profdata",
    ),
    "export": ("memprof export app.memprof.parquet --format pprof -o app.pb.gz",),
    "info": ("memprof info memprof.profraw.1234",),
    "show": ("memprof show memprof.profraw.1234 --profiled-binary app",),
    "versions": ("memprof versions --json",),
    "xray": ("memprof xray account xray-log.app.1a2b3c --instr_map app --sort sum",),
    "pt": ("memprof pt info trace/trace.json",),
    "completion": (
        'eval "$(memprof completion bash)"    # in ~/.bashrc',
        "memprof completion fish | source     # in ~/.config/fish/config.fish",
    ),
}


def overview() -> str:
    """Return the text of `memprof --help`."""
    lines = [
        "usage: memprof COMMAND [ARGUMENTS] [@FILE]\n",
        "A memory profiler for C and C++. Start with: memprof run -- ./program",
    ]
    for job, group in GROUPS.items():
        lines += [f"\n{job}:", *(f"  {name:<12}{summary}" for name, summary in group.items())]
    lines.append("\n`memprof COMMAND --help` has options and examples. See also `--version`.\n")
    return "\n".join(lines)
