"""The manual's examples run, its links lead somewhere, and its reference leaves nothing out."""

import ast
import inspect
import json
import re
import shlex
import shutil
from dataclasses import fields
from functools import cache, reduce
from pathlib import Path

import click
import openpyxl
import PIL.Image
import pytest
from helpers import PASSPHRASE
from markdown_it import MarkdownIt
from test_iso_records import JPEG_2000, LEFT_EYE, RIGHT_EYE, iris_2011, jpeg_2000

from station import cli
from station.capture.images import read_image
from station.desk import Desk
from station.domain.listings import ATTEMPT_FIELDS, AUDIT_FIELDS
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.domain.verdict import Decision, Verdict
from station.evaluation.report import Report

ROOT = Path(__file__).parents[1]
README, COMMANDS, API = ROOT / "README.md", ROOT / "docs/commands.md", ROOT / "docs/api.md"
PAGES = [README, ROOT / "CHANGELOG.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
# Examples that need a device, a server or a data set. Only their commands and options are checked.
NEEDS_MORE = re.compile(r"--camera|station cameras|doors[ .]add|://|DATA/|station train")
SHELL, PYTHON = ("sh", ""), ("python",)


@cache
def tokens(page):
    parsed = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [one for token in parsed for one in (token, *(token.children or ()))]


def blocks(page, languages):
    return [one.content for one in tokens(page) if one.type in ("fence", "code_block") and one.info in languages]


def spans(page):
    return [one.content for one in tokens(page) if one.type == "code_inline"]


def lines(block):
    return block.replace("\\\n", " ").splitlines()


def anchors(page):
    """As GitHub makes them."""
    titles = (
        tokens(page)[place + 1].content for place, token in enumerate(tokens(page)) if token.type == "heading_open"
    )
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    parts = (target.partition("#") for target in targets if target and "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def test_every_link_leads_to_its_file_and_its_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_figure_is_shown():
    assert set(ROOT.glob("docs/*.md")) - {target for target, _ in links(README)} == set()
    assert set(ROOT.glob("docs/figures/*")) - {target for page in PAGES for target, _ in links(page)} == set()


def test_the_source_files_that_the_manual_names_exist():
    named = {
        (page.name, path)
        for page in PAGES
        for text in (*spans(page), *blocks(page, SHELL))
        for path in re.findall(r"\bscripts/[\w-]+|\b\w+/[\w/]+\.py\b", text)
    }
    folders = (ROOT, ROOT / "station", *ROOT.glob("station/*/"))
    assert [(page, path) for page, path in named if not any((folder / path).exists() for folder in folders)] == []


def options_of(command):
    return {flag for option in command.params for flag in option.opts if flag.startswith("--")}


def commands_under(command, path=()):
    yield path, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from commands_under(subcommand, (*path, name))


def mentions(page):
    """Each command that a page spells out: its path, its options, and the words that its group does not know."""
    usages = [usage for block in blocks(page, ("text",)) for usage in re.split(r"\n(?=\S)", block)]
    typed = [line for block in blocks(page, SHELL) for line in lines(block)]
    for text in (*spans(page), *usages, *typed):
        if not text.startswith("station "):
            continue
        text = re.split(" #| -- ", text)[0]
        words = re.sub(r"^station( --(gallery|models|account|desk) \S+)*", "", text).split()
        path, command = (), cli.station
        while isinstance(command, click.Group) and words and words[0] in command.commands:
            path, command = (*path, words[0]), command.commands[words.pop(0)]
        unknown = [word for word in words[:1] if isinstance(command, click.Group) and re.fullmatch(r"[a-z]\S*", word)]
        yield path, set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words))), unknown


def test_every_command_and_option_is_documented():
    documented = {}
    for path, flags, _ in mentions(COMMANDS):
        documented.setdefault(path, set()).update(flags)
    missing = {
        " ".join(path): options_of(command) - documented[path] if path in documented else "the command"
        for path, command in commands_under(cli.station)
        if not isinstance(command, click.Group) or command.invoke_without_command
    }
    assert {name: lack for name, lack in missing.items() if lack} == {}


def test_every_command_and_option_in_the_manual_exists():
    commands = dict(commands_under(cli.station))
    wrong = [
        (page.name, *path, *unknown, *extra)
        for page in PAGES
        for path, flags, unknown in mentions(page)
        if (extra := flags - options_of(commands[path]) - {"--help"}) or unknown
    ]
    assert wrong == []


def codes_and_variables():
    """Each error's `kind`, each code that an error is raised with, and each STATION_ variable, from the source."""
    for path in ROOT.glob("station/**/*.py"):
        if not re.search("Error|STATION_", source := path.read_text(encoding="utf-8")):
            continue
        yield from re.findall(r'"(STATION_\w+)"', source)
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(func=ast.Name(id=name), args=[_, ast.Constant(value=code)]) if name.endswith("Error"):
                    yield code
                case ast.ClassDef(name=name, body=body) if name.endswith("Error"):
                    yield from (one.value.value for one in body if ast.unparse(one).startswith("kind = "))


def test_every_field_code_and_variable_is_documented():
    verdict, person = Verdict(Decision.MATCH, None, ()).as_json(), Person("007").as_json()
    names = {
        *verdict,
        *person,
        *person["access"],
        *ATTEMPT_FIELDS,
        *AUDIT_FIELDS,
        *(one.name for one in fields(Report)),
    }
    assert {*names, *Decision, *Reason, *codes_and_variables()} - set(spans(COMMANDS)) == set()


def test_the_api_page_gives_each_call_as_it_is(desk):
    calls = [found for span in spans(API) if (found := re.fullmatch(r"[Dd]esk\.([\w.]+)\((.*)\)", span))]
    wrong = []
    for call in calls:
        real = inspect.signature(reduce(getattr, call[1].split("."), desk)).parameters
        documented = inspect.signature(eval(f"lambda {call[2]}: 0", {"silent": desk.progress})).parameters
        wrong += [
            (call[1], name)
            for name, parameter in documented.items()
            if name not in real or parameter.default != real[name].default
        ]
    assert (len(calls) > 50, wrong) == (True, [])


@pytest.fixture
def computer(tmp_path, monkeypatch, engines, drawn):
    """An empty folder and no preferences. The models are loaded, and the demo's people are drawn, only once."""
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "preferences.json")
    monkeypatch.setattr("station.desk.api.engines_of", lambda _: engines)
    monkeypatch.setattr("station.cli.demonstration.export", lambda _, to: shutil.copytree(drawn, to) / "manifest.csv")
    return folder


@pytest.fixture
def shell(station, monkeypatch):
    """Runs a block of commands, and returns the last one's output. `# status N` says that one does not end with 0."""

    def run(block):
        output = ""
        for line in lines(block):
            match shlex.split(line, comments=True):
                case ["cd", folder]:
                    monkeypatch.chdir(folder)
                case ["export", *settings]:
                    for setting in settings:
                        monkeypatch.setenv(*setting.split("=", 1))
                case ["station", *words]:
                    expanded = [one for word in words for one in (sorted(Path().glob(word)) if "*" in word else [word])]
                    status, output, errors = station(*expanded)
                    expected = re.search(r"# status (\d)", line)
                    assert status == (int(expected[1]) if expected else 0), f"{line}\n{output}{errors}"
                case other:
                    pytest.fail(f"This test cannot run {other}.")
        return output

    return run


def commands_of(page):
    return [block for block in blocks(page, SHELL) if re.search("^station ", block, re.MULTILINE)]


def test_the_readmes_commands_end_in_a_match(computer, shell):
    assert [shell(block) for block in commands_of(README)][-1].startswith("match: 007")


def test_the_commands_page_runs_from_top_to_bottom(computer, shell):
    last_output = [shell(block) for block in commands_of(COMMANDS)][-1]
    assert [json.loads(block) for block in blocks(COMMANDS, ("json",))] == [json.loads(last_output)]


def test_the_api_page_runs_from_top_to_bottom(computer, drawn, monkeypatch):
    """A folder of one person's faces stands in for the face camera."""
    (film := computer / "film").mkdir()
    for picture in drawn.glob("drawn-02/face-*.png"):
        shutil.copy(picture, film)
    for limit in ("desk.live.PATIENCE", "pipeline.session.BURST_GAP", "capture.feed.SILENCE"):
        monkeypatch.setattr(f"station.{limit}_SECONDS", 80)
    first, *others = blocks(API, PYTHON)
    exec(first, names := {})
    with Desk.open("example.db", passphrase="several unrelated words") as desk:
        desk.cameras().choose("face", desk.cameras().named(str(film)))
    for block in others:
        exec(block, names)
    assert (names["verdict"].person, names["verdict"].source) == ("008", "recording")


def feature_examples():
    for page in sorted(set(PAGES) - {README, COMMANDS, API}):
        for language, examples in (("sh", commands_of(page)), ("python", blocks(page, PYTHON))):
            if runnable := [block for block in examples if not NEEDS_MORE.search(block)]:
                yield pytest.param(language, runnable, id=f"{page.stem}-{language}")


@pytest.fixture
def site(computer, desk, gallery, drawn, monkeypatch):
    """The gallery, the files and the Python names that the other pages' examples take for granted."""
    visitor, newcomer = drawn / "drawn-03", drawn / "drawn-04"
    images = {trait: [visitor / f"{trait}-{shot}.png" for shot in (1, 2, 3, 4)] for trait in Trait}
    for trait, ending in zip(Trait, ("jpg", "png", "png"), strict=True):
        for name, image in zip((f"{trait[0]}1", f"{trait[0]}2", f"{trait[0]}3", trait), images[trait], strict=True):
            PIL.Image.open(image).save(f"{name}.{ending}")
    for folder, shot in (("photos", 1), ("badge-photos", 2)):
        Path(folder).mkdir()
        PIL.Image.open(newcomer / f"face-{shot}.png").save(f"{folder}/004001.jpg", quality=95)
    book = openpyxl.Workbook()
    for row in next(one for one in blocks(ROOT / "docs/import.md", SHELL) if ";" in one).splitlines():
        book.active.append(row.split(";"))
    book.save("staff.xlsx")
    left, right = (jpeg_2000(read_image(drawn / f"drawn-01/{eye}-4.png")) for eye in ("left", "right"))
    Path("eyes.iso").write_bytes(iris_2011((LEFT_EYE, left), (RIGHT_EYE, right), form=JPEG_2000))
    Path("backups").mkdir()
    desk.corrections.change_id("drawn-01", "1042")
    desk.admin.change(policy="eye")
    desk.admin.add_account("backups", PASSPHRASE)
    monkeypatch.setenv("STATION_GALLERY", str(gallery))
    monkeypatch.setattr("station.desk.passes._NUMBERS", [4821397705])
    return (
        {"desk": desk}
        | {f"{trait}s": each[:3] for trait, each in images.items()}
        | {trait.value: each[3] for trait, each in images.items()}
    )


@pytest.mark.parametrize(("language", "examples"), list(feature_examples()))
def test_the_other_pages_examples_run(language, examples, site, shell):
    entries = site["desk"].admin.count_audit()
    for example in examples:
        example = example.replace("/media/backups", "backups")
        if language == "python":
            exec(example, site)
        else:
            shell(example)
    assert site["desk"].admin.count_audit() > entries
