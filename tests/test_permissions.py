"""Who may call what, and that nothing goes round the desk."""

import ast
import inspect
import textwrap
from collections import Counter
from pathlib import Path

import pytest

import station
from station.domain.accounts import Permission
from station.errors import AccessError
from station.gallery import backup
from station.gallery.keyring import key_file

SOURCE = Path(station.__file__).parent
NEEDED = {
    Permission.VIEW: """status warm_up refresh change_passphrase people count_people person find photos lockout attempts
        count_attempts review.shipped review.of_manifest review.of_gallery review.past_decisions
        scanners.approved scanners.find note_sign_in approval approved
        site.desk site.roll_call site.events site.latest_event site.apply_retention
        upkeep backups.state backups.run_due doors.receivers doors.deliver passes.expected""",
    Permission.VISIT: """capture split cameras note_camera_change verify identify begin_visit second_opinion
        site.sign_in site.sign_out passes.seen_in passes.holder passes.verify""",
    Permission.ENROLL: """rename take_consent renew_consent begin_capture enroll check_enrolment import_people
        records.visitor_number records.register records.amend
        passes.take_consent passes.check passes.issue passes.save passes.revoke""",
    Permission.OVERRIDE: """admin.lift_wait admin.admit
        corrections.change_id corrections.remove_sample corrections.replace_sample corrections.swap_eyes""",
    Permission.BAR: "records.bar records.unbar",
    Permission.ERASE: "erase admin.erase_expired",
    Permission.EXPORT: "admin.export_person admin.export_attempts admin.allow_export",
    Permission.CONFIGURE: """admin.change admin.use_models admin.has_other_models scanners.approve scanners.revoke
        site.set_up doors.add_webhook doors.add_command doors.remove doors.test""",
    Permission.MANAGE_ACCOUNTS: "admin.accounts admin.add_account admin.remove_account admin.reset_passphrase",
    Permission.AUDIT: "admin.audit admin.count_audit admin.check_audit admin.export_audit",
    Permission.BACK_UP: "admin.back_up admin.restore admin.move backups.schedule backups.stop backups.forget_missing",
}
TABLE = {name: permission for permission, names in NEEDED.items() for name in names.split()}


def methods(desk):
    """Every public method of a desk and of its parts, but for opening and closing."""
    parts = {f"{name}.": part for name, part in vars(desk).items() if name[0] != "_" and hasattr(part, "_gallery")}
    return {
        prefix + name: getattr(part, name)
        for prefix, part in ({"": desk} | parts).items()
        for name, member in inspect.getmembers(type(part))
        if inspect.isfunction(member) and name[0] != "_" and name != "close"
    }


def call(method):
    """The check comes before any argument is looked at."""
    needed = [one for one in inspect.signature(method).parameters.values() if one.default is one.empty]
    method(*(None for one in needed if one.kind is one.POSITIONAL_OR_KEYWORD))


def test_every_public_method_begins_with_the_check_in_the_table(desk):
    found = {}
    for name, method in methods(desk).items():
        function = ast.parse(textwrap.dedent(inspect.getsource(method))).body[0]
        first = function.body[bool(ast.get_docstring(function))]
        found[name] = ast.unparse(first).partition("gallery.")[2]
    assert found == {name: f"require(Permission.{permission.name})" for name, permission in TABLE.items()}


def test_an_operator_is_refused_all_but_viewing_visits_and_enrolment(operator_desk, desk, gallery, tmp_path):
    desk.admin.back_up(tmp_path / "backup.db")
    before = gallery.read_bytes(), key_file(gallery).read_bytes()
    for name, method in methods(operator_desk).items():
        if TABLE[name] not in (Permission.VIEW, Permission.VISIT, Permission.ENROLL):
            with pytest.raises(AccessError, match="may do this"):
                call(method)
    for place in (gallery, tmp_path / "new.db"):
        with pytest.raises(AccessError, match="Only an administrator"):
            backup.restore(place, tmp_path / "backup.db", "front desk", "an operator's words")
    assert (gallery.read_bytes(), key_file(gallery).read_bytes(), (tmp_path / "new.db").exists()) == (*before, False)


def test_a_removed_account_is_refused_everything(operator_desk, desk):
    desk.admin.remove_account("front desk")
    for method in methods(operator_desk).values():
        with pytest.raises(AccessError, match="Sign in again"):
            call(method)


def nodes(folder, kind):
    trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path in folder.rglob("*.py")}
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree) if isinstance(node, kind)]


@pytest.mark.parametrize("shell", ["cli", "gui"])
def test_no_shell_reaches_under_the_desk(shell):
    reached = [
        f"{path.name}: {ast.unparse(node)}"
        for path, node in nodes(SOURCE / shell, ast.Attribute)
        if ast.unparse(node.value) == "desk" and (node.attr in ("gallery", "engine") or node.attr[0] == "_")
    ]
    assert reached == []


def test_each_class_is_defined_once_and_few_imports_wait():
    assert [
        name for name, count in Counter(node.name for _, node in nodes(SOURCE, ast.ClassDef)).items() if count > 1
    ] == []
    waiting = [
        ast.unparse(inner)
        for _, function in nodes(SOURCE, ast.FunctionDef)
        for inner in ast.walk(function)
        if isinstance(inner, ast.ImportFrom) and inner.module.startswith("station")
    ]
    assert len(set(waiting)) <= 15, waiting
