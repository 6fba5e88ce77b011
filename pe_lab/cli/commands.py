"""Arguments in, one-line errors out. Heavy imports wait until the arguments are parsed."""

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import pe_lab
from pe_lab.errors import InputError, PELabError, check_choice
from pe_lab.files import write_atomic
from pe_lab.methods import NAMES

_OWN_FLAGS = ("model", "method", "target", "device", "seed", "truncate")
_FILE_FLAGS = ("column", "pair_column", "sheet", "encoding", "out", "summary")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}: see `{self.prog} --help`.")


def _add_file_flags(parser: argparse.ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("--file", required=required, help="a CSV, TSV, JSONL, xlsx or plain text file of texts")
    add("--column", metavar="NAME", help="the column of --file that holds the texts")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="of --file, if it is not UTF-8")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pe-lab", description="Explain a text classifier's decision.")
    parser.add_argument("--version", action="version", version=pe_lab.__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    explain = commands.add_parser("explain", help="explain a text, or every text of a file")
    explain.set_defaults(run=_explain)
    add = explain.add_argument
    add("text", nargs="?", help="the text, in quotes")
    add("--model", help="a hub name or a folder (default: DistilBERT fine-tuned on SST-2)")
    add("--method", default="pe", help=f"one of {', '.join(NAMES)} (default: pe)")
    add("--target", help="the class to explain, by name or index (default: the predicted one)")
    add("--device", default="auto", help="auto, cpu, cuda or mps")
    add("--seed", type=int, default=0, help="for methods that sample")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a method's option")
    add("--json", action="store_true", help="print JSON that pe_lab.load reads")
    add("--html", metavar="FILE", help="also write the picture as a web page")
    add("--pair", metavar="TEXT", help="the second text, for a model that reads two")
    add("--truncate", action="store_true", help="cut a text that is past the model's limit")
    _add_file_flags(explain, required=False)
    add("--pair-column", metavar="NAME", help="the column that holds the second texts")
    add("--out", metavar="FILE", help="the JSONL file for the results of --file")
    add("--summary", metavar="FILE", help="a .csv or .xlsx table of the groups that matter most")

    probes = commands.add_parser("probes", help="train PE's probes for a model on your own texts")
    probes.set_defaults(run=_train_probes)
    add = probes.add_argument
    add("--model", required=True, help="a hub name or a folder")
    _add_file_flags(probes, required=True)
    add("--texts", type=int, default=2000, help="how many to use, drawn at random (2000)")
    add("--layer", type=int, help="for the syntax probe (default: the best on held-out parses)")
    add("--device", default="auto", help="auto, cpu, cuda or mps")
    add("--seed", type=int, default=0)
    add("--out", metavar="FILE", help="default: the cache, where explain finds them")

    prepare = commands.add_parser("prepare", help="train a report's classifier and both probes")
    prepare.set_defaults(run=_prepare)
    prepare.add_argument("dataset", help="trec, rotten_tomatoes or yelp")
    prepare.add_argument("--size", default="laptop", help="smoke, laptop (the default) or paper")
    prepare.add_argument("--device", default="auto", help="auto, cpu, cuda or mps")

    export = commands.add_parser("export", help="write a report that was run as one HTML file")
    export.set_defaults(run=_export)
    export.add_argument("notebook")
    export.add_argument("--out", metavar="FILE", help="default: beside the notebook")

    lessons = commands.add_parser("lessons", help="copy the lessons and reports to a folder")
    lessons.set_defaults(run=_copy_lessons)
    lessons.add_argument("folder", nargs="?", default="pe_lab_lessons", metavar="DIR")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not be UTF-8
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            arguments = _parser().parse_args(argv)
            status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except PELabError as error:
        _report("error", error)
        return 2
    except KeyboardInterrupt:
        _report("stopped", "interrupted.")
        return 130
    except BrokenPipeError:  # as in `pe-lab explain … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _report(kind: str, message: object) -> None:
    print(f"pe-lab: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in _OWN_FLAGS}
    for setting in arguments.set:
        name, equals, value = setting.partition("=")
        if not equals or name in (*_OWN_FLAGS, "text", "text_pair"):
            raise InputError(f"--set takes a method's option, as in decode=exact, not {setting!r}.")
        try:
            options[name] = json.loads("null" if value == "None" else value)
        except ValueError:
            options[name] = value
    return options


def _explain(arguments: argparse.Namespace) -> int:
    check_choice("method", arguments.method, NAMES)
    options = _options(arguments)
    if (arguments.text is None) == (arguments.file is None):
        raise InputError("Give either a text or --file.")
    if arguments.file is not None:
        if arguments.out is None or arguments.json or arguments.html or arguments.pair:
            raise InputError(
                "--file needs --out FILE, and takes none of --json, --html and --pair."
            )
        from pe_lab.cli.files import explain_file

        return explain_file(arguments, options)
    for flag in _FILE_FLAGS:
        if getattr(arguments, flag):
            name = flag.replace("_", "-")
            raise InputError(
                f"--{name} goes with --file: for one text use --json, --html or --pair."
            )
    explanation = pe_lab.explain(arguments.text, text_pair=arguments.pair, **options)
    print(explanation.to_json() if arguments.json else explanation)
    if arguments.html:
        write_atomic(arguments.html, explanation.to_html())
    return 0


def _train_probes(arguments: argparse.Namespace) -> int:
    from pe_lab.cli.files import train_probes_on_file

    return train_probes_on_file(arguments)


def _prepare(arguments: argparse.Namespace) -> int:
    from pe_lab.reports.subject import prepare

    subject = prepare(arguments.dataset, arguments.size, arguments.device)
    print(
        "{name}: accuracy {accuracy:.3f} on {scored:,} test texts.".format_map(subject.describe())
    )
    print(f"Probes: {subject.describe_probes(1)}.\nThe model is in {subject.model_folder}")
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from pe_lab.reports.export import export_html

    print(f"Wrote {export_html(arguments.notebook, arguments.out)}")
    return 0


def _copy_lessons(arguments: argparse.Namespace) -> int:
    package = Path(pe_lab.__file__).parent
    source = (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )
    lessons = sorted(source.glob("*.ipynb"))
    if not lessons:
        raise InputError(f"There are no lessons in {source}: reinstall pe_lab.")
    folder = Path(arguments.folder).expanduser()
    new = [lesson for lesson in lessons if not (folder / lesson.name).exists()]
    for lesson in new:
        write_atomic(folder / lesson.name, lesson.read_bytes())
    for report in source.glob("reports/*.ipynb"):
        if not (copy := folder / "reports" / report.name).exists():
            write_atomic(copy, report.read_bytes())
    kept = len(lessons) - len(new)
    print(f"Copied {len(new)} lessons to {folder}" + f", and kept your {kept}" * bool(kept) + ".")
    return 0
