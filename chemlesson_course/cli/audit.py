"""Select and validate a model, check the study for faults, and write a report."""

import argparse
from functools import partial
from pathlib import Path

from chemlesson.audit.audit import audit_model, validate_report_path
from chemlesson.audit.files import read_audit_tables
from chemlesson_course.cli.errors import exit_on_error

# Every other option is a keyword argument of read_table.
_REPORT_OPTIONS = ("file", "test", "output", "title", "author")
_AUDIT_OPTIONS = ("task", "seed", "exclude", "exclude_classes", "ignore_columns", "candidates")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("chemlesson audit", description=__doc__)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV or Excel file")
    add("--target", required=True, metavar="COLUMN", help="the response or class to predict")
    add("--references", nargs="+", metavar=("SOURCE", "SHEET"), help="file or sheet of the target")
    add("--output", metavar="PATH", help="default: FILE's name + _audit.html, beside it")
    add("--title", help="of the report")
    add("--author", help="of the report")

    add = parser.add_argument_group("audit options").add_argument
    add("--test", type=Path, metavar="FILE", help="a test set, laid out like FILE")
    add("--task", choices=["regression", "classification"], help="default: inferred")
    add("--candidates", nargs="+", metavar="NAME", help='only these default ones: "raw" "SNV"')
    add("--seed", type=int, default=0, help="of the folds and permutations")
    add_list = partial(add, nargs="+", action="extend", default=[])
    add_list("--exclude", metavar="SAMPLE", help="from either file")
    add_list("--exclude-classes", metavar="CLASS", help="such as QC")
    add_list("--ignore-columns", metavar="COLUMN", help="not checked for confounding")

    group = parser.add_argument_group("reader options")
    add, add_exclusive = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add_exclusive("--variables", nargs="+", metavar="COLUMN", help="the columns of X")
    add_exclusive("--variable-range", nargs=2, metavar=("FIRST", "LAST"), help="or their range")
    add("--group", nargs="+", metavar="COLUMN", help="the columns that replicates have in common")
    add("--samples", choices=["rows", "columns"], default="rows", help="where the samples are")
    add("--no-header", action="store_false", dest="header", help='then: --target "column 1"')
    add("--sheet", help="the name of a sheet")
    add("--encoding", help="of text that is not UTF-8, such as gbk or cp1252")
    add("--decimal", choices=[".", ","], metavar="MARK", help='"." or ","')
    add("--skip", nargs="+", action="extend", type=int, default=[], metavar="LINE", help="from 1")
    add("--na-values", nargs="+", action="extend", metavar="TEXT", help='read as missing: "<LOD"')
    return parser


def run_command(arguments: list[str]) -> None:
    """Run the audit, print its findings, and write the report."""
    parser = _build_parser()
    options = vars(parser.parse_args(arguments))
    if location := options["references"]:
        if len(location) > 2:
            parser.error("--references takes a file, a sheet, or a file and its sheet")
        options["references"] = location[0] if len(location) == 1 else tuple(location)
    if variable_range := options.pop("variable_range"):
        options["variables"] = slice(*variable_range)
    path, test_path, output, title, author = map(options.pop, _REPORT_OPTIONS)
    audit_options = {name: options.pop(name) for name in _AUDIT_OPTIONS}
    with exit_on_error("No report was written.", ["output", *options, *audit_options]):
        dataset, test = read_audit_tables(path, test_path, **options)
        output = validate_report_path(output or path.with_name(f"{path.stem}_audit.html"), "output")
        audit = audit_model(dataset, test=test, **audit_options)
        audit.to_html(output, title=title, author=author)
    print(f"{audit}\nWrote {output}")
