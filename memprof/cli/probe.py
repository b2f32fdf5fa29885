"""Write the recorder, the library that `memprof run` preloads, for recording by hand or on a fleet:
`LD_PRELOAD=/path/to/FILE ./program`. It takes its settings from MEMPROF_OPTIONS, and keeps a file
for each process that every command reads. It is built with the machine's C compiler, or CC."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="the library, such as probe.so"
    )


def run(args: argparse.Namespace) -> int:
    import tempfile

    from memprof.base.files.atomic import open_output
    from memprof.record.recorder.build import built_recorder

    with tempfile.TemporaryDirectory(prefix="memprof-") as folder:
        library = built_recorder(folder).read_bytes()
    with open_output(args.output) as out:
        out.write(library)
    return 0
