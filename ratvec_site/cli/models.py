"""`ratvec models`: the service's catalogue of models."""

import gc
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from ratvec_site.cli.bars import progress_bar, say
from ratvec_site.cli.build import describe_figures
from ratvec_site.cli.files import open_output
from ratvec_site.cli.options import Subparsers


def register(subparsers: Subparsers) -> None:
    summary = "manage the service's models"
    parser = subparsers.add_parser("models", help=summary, description=f"{summary.capitalize()}.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, action: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parser.set_defaults(run=run, action=action)
        return parser

    command("list", _list, "list every version, as a tab-separated table")

    importer = command("import", _import, "register a built model as the next version of a name")
    importer.add_argument("model", type=Path, metavar="MODEL", help="a model folder, or an exported archive")
    importer.add_argument("--name", required=True)

    exporter = command("export", _export, "write a model as one archive")
    exporter.add_argument("model", metavar="NAME[:VERSION]")
    exporter.add_argument(
        "-o", "--output", metavar="OUT", help="default: NAME-VERSION.zip; - is standard output"
    )

    fetcher = command("fetch", _fetch, "download the current Pfam or Swiss-Prot, and build its model")
    fetcher.add_argument(
        "source",
        choices=["pfam", "swissprot"],
        help="pfam is the complete model: every family's profile, with Swiss-Prot's proteins as neighbours",
    )
    fetcher.add_argument(
        "--from", dest="by_hand", type=Path, metavar="FOLDER", help="files fetched by hand; downloads nothing"
    )

    for adder in (importer, fetcher):
        adder.add_argument("--default", action="store_true", help="use it for new jobs that name no model")


def run(args: Namespace) -> None:
    from ratvec_site import bootstrap

    bootstrap.setup()
    from ratvec_site.catalogue import listing

    listing.write()
    args.action(args)


def _list(args: Namespace) -> None:
    from ratvec_site.catalogue.measures import measures
    from ratvec_site.catalogue.models import ModelVersion

    print("model\tstate\tmethod\tproteins\tfamilies\taccuracy\tadded\tsource\tprofiles\theld_out")
    for model in ModelVersion.objects.all():
        accuracy = measures(model).get("accuracy")
        cells = [model, model.state, model.method, model.proteins, model.families]
        cells += [f"{accuracy.value:.3f}" if accuracy else "-", model.created_at.date()]
        cells += ["".join(filter(str.isprintable, model.origin)) or "-", model.profiles]
        print(*cells, accuracy.cases if accuracy else 0, sep="\t")


def _import(args: Namespace) -> None:
    from classifier import upgrade
    from classifier.model import Model, archive
    from ratvec_site.catalogue import files, versions

    versions.check_name(args.name)
    with files.scratch() as scratch:
        if not (folder := args.model).is_dir():
            with args.model.open("rb") as file:
                archive.import_model(file, folder := scratch / "archive" / args.name)
        if not (opened := Model.open(folder)).engine:
            with progress_bar() as progress:
                upgrade.rebuild(opened, progress=progress).save(folder := scratch / "rebuilt" / args.name)
        model = versions.register(folder, args.name, args.default)
    say(model.announcement)


def _export(args: Namespace) -> None:
    from ratvec_site.catalogue import versions

    model = versions.find(args.model)
    output = args.output or model.archive_name
    with open_output(output) as file:
        versions.export(model, file)
    say(f"Exported {model} to {output}.")


def _fetch(args: Namespace) -> None:
    from ratvec_site.catalogue import making
    from ratvec_site.catalogue.models import Build

    gc.set_threshold(200_000)  # Proteins are many objects and no cycles.
    # Never saved: it runs here, and needs no worker.
    build = Build(kind=args.source, name=args.source, make_default=args.default)
    with progress_bar() as progress, making.built(build, progress, args.by_hand) as model:
        making.enter(build, model)
    for line in build.report:
        say(line)
    say(describe_figures(model.held_out, ("accuracy", "recall", "precision")))
    say(model.announcement)
    model.folder()  # With S3, this machine gets its copy.
    say(f"To use it: ratvec classify INPUT{'' if model.is_default else f' -m {model.name}'}")
