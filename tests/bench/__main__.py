"""The command line: `python -m bench DATA QUESTIONS` and `python -m bench eval DIR`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import (
    BenchError,
    capture,
    datasets,
    embedding,
    failover,
    fairness,
    folders,
    growth,
    hook,
    hosts,
    models,
    peer,
    python_package,
    release,
    report,
    retrieval,
    round_trips,
    scaling,
    server,
    sync,
    xquad,
)
from .memorandum import Memorandum
from .stdio import UNTIMED_QUERIES

SECTIONS = (
    "peer",
    "release",
    "capture",
    "embedding",
    "models",
    "growth",
    "sync",
    "scaling",
    "server",
    "fairness",
    "failover",
    "hosts",
    "python",
)
HOOK = "hook"
READERS = {
    "locomo": datasets.locomo,
    "prefeval": datasets.prefeval,
    "xquad-english": xquad.in_english,
    "xquad": xquad.published,
}
BUILT_BINARY = Path(__file__).resolve().parents[2] / "dist" / "memorandum"


def benchmark(arguments: list[str]) -> None:
    parser = _parser("bench", "Times Memorandum. For retrieval quality, see `bench eval --help`.")
    parser.add_argument("data", type=Path, help="memories, as native JSON Lines")
    parser.add_argument(
        "questions",
        type=Path,
        help="a LoCoMo .json file that holds the same conversation, or a text file of queries",
    )
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="sections")
    parser.add_argument(
        "--sizes", nargs="+", type=_positive, default=growth.SIZES, help="growth: store sizes"
    )
    parser.add_argument("--earlier", type=Path, metavar="BINARY", help="1.0.0's binary")
    parser.add_argument("--python", type=Path, help="an interpreter that has our wheel")
    parser.add_argument("--rebuild", action="store_true", help="growth: fill the stores anew")
    parser.add_argument("--postgres", metavar="URL", help="growth: an empty database to measure")
    parser.add_argument(
        "--namespaces", type=_positive, default=server.NAMESPACES, help="server, failover: users"
    )
    options = parser.parse_args(arguments)

    workload = datasets.workload(options.data, options.questions)
    if len(workload.queries) <= UNTIMED_QUERIES:
        raise BenchError(f"more than {UNTIMED_QUERIES} distinct queries are needed")
    binary = _set_up(options.binary)
    peer_launch = peer.run(binary, workload) if "peer" in options.only else None
    for name, section in (("release", release), ("capture", capture)):
        if name in options.only:
            if not options.earlier:
                raise BenchError(f"the section `{name}` needs --earlier")
            section.run(binary, options.earlier.resolve(), workload)
    if "embedding" in options.only:
        embedding.run(binary, workload)
    if "models" in options.only:
        models.run(binary, workload)
    if "growth" in options.only:
        peer_launch = peer_launch or peer.launch(workload)
        growth.run(binary, workload, options.sizes, peer_launch, rebuild=options.rebuild)
        if options.postgres:
            round_trips.run(binary, workload, options.sizes, options.postgres)
    if "sync" in options.only:
        sync.run(binary, workload)
    if "scaling" in options.only:
        scaling.run(binary, workload)
    if "server" in options.only:
        server.run(binary, workload, options.namespaces)
    if "fairness" in options.only:
        fairness.run(binary, workload)
    if "failover" in options.only:
        failover.run(binary, workload, options.namespaces)
    if "hosts" in options.only:
        hosts.run(options.data, workload)
    if "python" in options.only:
        if not options.python:
            raise BenchError("the section `python` needs --python")
        python_package.run(options.python, workload, peer_launch or peer.launch(workload))


def evaluate(arguments: list[str]) -> None:
    parser = _parser(
        "bench eval", "Measures the prompt hook, and retrieval on LoCoMo, PrefEval and XQuAD-R."
    )
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        help="holds locomo*.json, explicit_preference/ or prefeval/, and xquad-r/",
    )
    parser.add_argument(
        "--sets", nargs="+", choices=(HOOK, *READERS), help="by default, all that are there"
    )
    parser.add_argument(
        "--part",
        choices=datasets.PARTS,
        default=datasets.ALL,
        help="for tuning: two conversations, every other preference and the first half of the "
        "articles, with the hook's tuning set",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="add this model to each store; may be repeated",
    )
    parser.add_argument("--work-notes", type=Path, metavar="DIR", help="the hook's set")
    parser.add_argument("--show", action="store_true", help="print what each prompt is given")
    parser.add_argument("--turns", type=_positive, default=0, help="also beside this many turns")
    thorough = parser.add_mutually_exclusive_group()
    thorough.add_argument(
        "--sample-thorough",
        dest="thorough",
        type=_positive,
        metavar="N",
        help="ask only N random questions of each set in thorough mode",
    )
    thorough.add_argument(
        "--skip-thorough", dest="thorough", action="store_const", const=0, help="ask none"
    )
    parser.add_argument(
        "--dump",
        type=Path,
        metavar="FILE",
        help="write the normalised sets as JSON, and exit; XQuAD-R only if --sets names it",
    )
    options = parser.parse_args(arguments)

    collections = _read(options.folder, options.sets, options.part)
    if options.dump:
        tuned_on = [it for it in collections if not it.set.startswith(xquad.XQUAD)]
        dumped = collections if options.sets else tuned_on
        options.dump.write_text(json.dumps([asdict(collection) for collection in dumped]))
        return
    choice = models.chosen(_set_up(options.binary), tuple(dict.fromkeys(options.model)))
    print(f"Further models: {', '.join(choice.models) or 'none'}. Part: {options.part}.")
    if not options.sets or HOOK in options.sets:
        usual = hook.TUNING if options.part == datasets.TUNING else hook.HELD_OUT
        hook.run(choice, options.work_notes or usual, show=options.show, turns=options.turns)
    english = [collection for collection in collections if collection.set != xquad.XQUAD]
    retrieval.run(choice, english, options.thorough)
    xquad.run(choice, [collection for collection in collections if collection.set == xquad.XQUAD])


def _read(folder: Path | None, sets: list[str] | None, part: str) -> list[datasets.Collection]:
    """A set that is named must be there."""
    collections = []
    for name, read in READERS.items():
        found = read(folder.resolve(), part) if folder and name in (sets or READERS) else []
        if sets and name in sets and not found:
            raise BenchError(f"the set `{name}` needs a folder that has its files")
        collections += found
    if folder and not sets and not collections:
        raise BenchError(f"{folder} has the files of none of {', '.join(READERS)}")
    return collections


def _parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"python -m {name}", description=description)
    parser.add_argument("--binary", type=Path, default=BUILT_BINARY, help="the binary to measure")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _set_up(binary: Path) -> Path:
    if not binary.is_file():
        raise BenchError(f"{binary} is missing: build it, or name another with --binary")
    binary = binary.resolve()
    report.hardware()
    report.progress("memorandum setup")
    with folders.scratch() as folder:
        Memorandum(binary, folder / "store.db").run("setup")
    return binary


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["eval"]:
            evaluate(arguments[1:])
        else:
            benchmark(arguments)
    except (BenchError, OSError, json.JSONDecodeError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
