"""Write the probe, the library that `memprof run` preloads, for recording by hand or on a fleet:
`LD_PRELOAD=/path/to/FILE ./program`. Each process then writes a side file beside its raw file,
which every command picks up. It is built with the machine's C compiler, or that of CC."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="the library, such as probe.so"
    )


def run(args: argparse.Namespace) -> int:
    import tempfile

    from memprof.base.files.atomic import open_output
    from memprof.record.probe.build import built_probe

    with tempfile.TemporaryDirectory(prefix="memprof-") as folder:
        library = built_probe(folder).read_bytes()
    with open_output(args.output) as out:
        out.write(library)
    return 0
