"""The command that measures error rates."""

from difflib import get_close_matches
from pathlib import Path

import click

from station.cli.context import FILE, Context, json_option, progress_bar
from station.domain.packs import PACKS
from station.domain.traits import Subset, Trait, subset_of
from station.errors import InputError
from station.evaluation.matchers import Setup
from station.papers.mdhnd.variants import PACK, VARIANTS
from station.papers.names import DEFAULT_MATCHER, MATCHERS
from station.runtime.model_files import ModelFiles


def _traits(_context: click.Context, _option: click.Parameter, text: str) -> Subset:
    try:
        return subset_of(Trait(name.strip().lower()) for name in text.split(","))
    except ValueError:
        raise click.BadParameter("give any of face, left and right, with commas between them.") from None


def _matcher(_context: click.Context, _option: click.Parameter, name: str) -> str:
    if name not in MATCHERS:
        near = get_close_matches(name.lower(), MATCHERS, 1)
        raise click.BadParameter(f"there is no matcher called {name}.{''.join(f' Try {one}.' for one in near)}")
    return name


def _check_target(path: Path | None, what: str, suffixes: tuple[str, ...]) -> None:
    if path and (path.suffix not in suffixes or not path.parent.is_dir()):
        raise InputError(f"Cannot write {what} to {path}. Name a {' or '.join(suffixes)} file in a folder that exists.")


traits_option = click.option(
    "--traits", default="face,left,right", show_default=True, callback=_traits, help="The traits to use."
)
_FIGURES = (".png", ".svg", ".pdf")
_MATCHER_HELP = (
    f"One of {', '.join(name for name in MATCHERS if name not in VARIANTS)}; or ROW-CODE from the MDHND paper, with "
    f"the row one of {', '.join(dict.fromkeys(variant.row for variant in VARIANTS.values()))} and the code one of "
    f"{', '.join(dict.fromkeys(variant.code.name for variant in VARIANTS.values()))}."
)


@click.command()
@click.argument("manifest", type=FILE)
@traits_option
@click.option(
    "--matcher", metavar="NAME", default=DEFAULT_MATCHER, show_default=True, callback=_matcher, help=_MATCHER_HELP
)
@click.option("--pack", type=click.Choice(PACKS), help="The face pack, if not the one a gallery has or would get.")
@click.option("--scores", type=FILE, metavar="FILE.npy", help="Write the N×N distances, reference by probe.")
@click.option("--roc", type=FILE, help="Draw the ROC curve in a .png, .svg or .pdf file.")
@click.option("--cmc", type=FILE, help="Draw the CMC curve likewise.")
@json_option
@click.pass_obj
def evaluate(
    context: Context,
    manifest: Path,
    traits: Subset,
    matcher: str,
    pack: str | None,
    scores: Path | None,
    roc: Path | None,
    cmc: Path | None,
    as_json: bool,
) -> None:
    """Measure verification and identification over all pairs of a manifest's rows."""
    _check_target(scores, "the scores", (".npy",))
    _check_target(roc, "the ROC curve", _FIGURES)
    _check_target(cmc, "the CMC curve", _FIGURES)
    if matcher in VARIANTS:
        if pack not in (None, PACK):
            raise InputError(f"The matcher {matcher} works with the {PACK} pack alone. Leave out --pack.")
        pack = PACK
    from station.cli import evaluation

    files = ModelFiles(context.models)
    setup = Setup(files, pack or context.pack or files.default_pack(progress_bar), progress_bar)
    evaluation.run(manifest, setup, traits, matcher, {"scores": scores, "roc": roc, "cmc": cmc}, as_json)
