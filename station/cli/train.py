"""The command that trains on a site's own people."""

from pathlib import Path
from typing import Any

import click

from station.cli.context import FILE, Context, echo, echo_json, json_option, progress_bar
from station.domain.packs import PACKS
from station.errors import InputError
from station.papers.mdhnd.variants import PACK, VARIANTS
from station.papers.names import DEFAULT_MATCHER
from station.runtime.model_files import ModelFiles

EVERY_VARIANT = "paper"


def _matchers(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := set(names) - {DEFAULT_MATCHER, EVERY_VARIANT, *VARIANTS}:
        raise click.BadParameter(f"{min(unknown)} is not {DEFAULT_MATCHER}, {EVERY_VARIANT} or one of its variants.")
    return tuple(dict.fromkeys(one for name in names for one in (VARIANTS if name == EVERY_VARIANT else [name])))


def _effort(_context: click.Context, _option: click.Parameter, effort: float) -> float:
    if not 0 < effort <= 1000:
        raise click.BadParameter("give a number above 0, up to 1000.")
    return effort


@click.command()
@click.argument("manifest", type=FILE)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="station-models",
    show_default=True,
    help="A new folder for the models. An interrupted run resumes from it.",
)
@click.option(
    "--matcher",
    "matchers",
    metavar="NAME",
    multiple=True,
    default=[DEFAULT_MATCHER],
    callback=_matchers,
    help=f"{DEFAULT_MATCHER}, the desk's (default); a variant of the paper, such as mdhnd-bla-255; or "
    f"{EVERY_VARIANT} for all of those. May be repeated.",
)
@click.option("--networks", is_flag=True, help="Train the builtin Face-CNN and the Iris-CNN too.")
@click.option("--validation", type=FILE, help="A manifest of other people, instead of holding some out.")
@click.option("--pack", type=click.Choice(PACKS), help="The face pack to learn from, if not a new gallery's.")
@click.option("--effort", default=1.0, show_default=True, callback=_effort, help="Multiplies every stage's steps.")
@json_option
@click.pass_obj
def train(
    context: Context,
    manifest: Path,
    out: Path,
    matchers: tuple[str, ...],
    networks: bool,
    validation: Path | None,
    pack: str | None,
    effort: float,
    as_json: bool,
) -> None:
    """Fit the hashing layers, decoder and calibration to a manifest's people."""
    if networks or set(matchers) != {DEFAULT_MATCHER}:
        if pack not in (None, PACK):
            raise InputError("The networks and the paper's variants learn with the builtin pack. Leave out --pack.")
        pack = PACK
    from station.training import site

    files, out = ModelFiles(context.models), out.expanduser()
    request = site.TrainingRequest(
        manifest, out, files, pack or files.default_pack(progress_bar), matchers, networks, validation, effort
    )
    journal = site.train(request, progress_bar, _announce)
    if as_json:
        echo_json(journal)
        return
    outcomes = {name: notes for name, notes in journal.items() if "worse" in notes}
    for notes in outcomes.values():
        echo(f"On the held-out people, with the {notes['pack']} face pack:")
        for name in ("before", "after"):
            rates = "equal error rate {eer:.3%}, false matches {fmr:.4%}, false non-matches {fnmr:.3%}"
            echo(f"  {name:8}{rates.format(**notes[name])}")
    if worse := [notes["pack"] for notes in outcomes.values() if notes["worse"]]:
        own = context.models and (context.models / "hashing.safetensors").exists()
        start = f"the model in {context.models}" if own else "the shipped model"
        echo(f"The result is worse than {start} with the {' and the '.join(worse)} pack. Keep that one.")
    echo(f"Wrote {out}. To use it: station --models {out} …")


def _announce(_name: str, notes: dict[str, Any]) -> None:
    lines = []
    if "people" in notes:
        people = "People: {step1} for step 1, {steps2and3} for steps 2 and 3, {held_out} held out."
        lines.append(f"{people.format(**notes['people'])} Unusable images: {notes['unusable']} of {notes['images']}.")
    if "step2" in notes:
        lines.append("Step 2 decoded {samples_decoded:.1%} of the samples.".format(**notes["step2"]))
    stage = "{name}: loss {loss[0]:.4f} to {loss[1]:.4f}, held-out error {error[0]:.4f} to {error[1]:.4f}"
    for line in (*lines, *(stage.format(**one) for one in notes.get("stages", ()))):
        echo(line, err=True)
