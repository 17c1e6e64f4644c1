"""`cargo stockade` and `Protected`, on one small program that is linked as rarely as possible."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
from support import Result, Workspace, isolating, run, succeeds

from xpy import files, system
from xpy.config import ROOT

PROGRAM = "tests/tools/program"
EXECUTABLE = "target/release/program"
OUTPUT = "49 1 [2, 3, 0, 0] 4\n"


def line(comment: str, file: str = "src/main.rs") -> str:
    lines = (ROOT / PROGRAM / file).read_text().splitlines()
    [number] = [number for number, text in enumerate(lines, 1) if f"// {comment}" in text]
    return f"{file}:{number}"


CANVAS_WRITE = line("canvas writes", "canvas/src/lib.rs")
WITHOUT_GATE = (r"(call [^@]*@)stockade\.gate\.shared_fill", r"\1shared_fill", "`shared_fill`")


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    root = tmp_path_factory.mktemp("tools")
    Workspace.copy_to(root / "runtime/stockade", ROOT / "runtime/stockade")
    return Workspace.copy_to(root / PROGRAM, ROOT / PROGRAM)


def tool(program: Workspace, *arguments: str) -> Result:
    return program.cargo("stockade", *arguments, "--release")


def inspect(*arguments: str | Path) -> Result:
    return run(isolating() / "bin/cargo-stockade", "inspect", *arguments)


@pytest.fixture(scope="module")
def plain(program: Workspace) -> bytes:
    """The executable as it is built when nobody asks for a report."""
    succeeds(program.cargo("build", "--release"))
    assert not list(program.root.rglob("*.stockade.*"))
    return (program.root / EXECUTABLE).read_bytes()


@pytest.fixture(scope="module")
def first_report(program: Workspace, plain: bytes) -> Result:
    return succeeds(tool(program, "report", "--format=json"))


@pytest.fixture(scope="module")
def report(first_report: Result) -> dict[str, Any]:
    whole = json.loads(first_report.stdout)
    assert whole["format_version"] == 1
    [only] = whole["programs"]
    return dict(only)


@pytest.fixture(scope="module")
def reported(program: Workspace, first_report: Result) -> Workspace:
    return program


def test_a_report_relinks_once_and_changes_no_byte(
    program: Workspace, plain: bytes, first_report: Result
) -> None:
    assert re.findall(r"Compiling (\w+)", first_report.stderr) == ["program"]
    assert (program.root / EXECUTABLE).read_bytes() == plain
    again = succeeds(program.cargo("run", "--release"))
    assert again.stdout == OUTPUT
    assert "Compiling" not in again.stderr + succeeds(tool(program, "report")).stderr


def test_counts_go_to_the_crate_that_wrote_the_code(report: dict[str, Any]) -> None:
    canvas = {"unsafe_operations": 1, "objects_exposed": 1, "objects_moved": 0, "checks": 1}
    assert report["crates"]["canvas"] == canvas
    assert "stockade" not in report["crates"]
    unsafe = sum(share["total"] - share["safe"] for share in report["sites"].values())
    for column in ("objects_moved", "objects_exposed"):
        assert sum(row[column] for row in report["crates"].values()) == unsafe


def test_each_library_has_its_confinement(report: dict[str, Any]) -> None:
    found = {(it["name"], it["confinement"], *it["functions"]) for it in report["libraries"]}
    assert found == {
        ("libc.so.6", "range_checks", "getentropy"),
        ("libmixed.a", "compiled", "checked_fill"),
        ("libshared.so", "gate", "shared_fill"),
    }


def test_the_table_names_what_is_not_confined(reported: Workspace) -> None:
    table = succeeds(tool(reported, "report")).stdout
    assert re.search(r"canvas +1 +1 +0 +1\n", table)
    for gap in (line("assembly"), "member.o in libmixed.a", "libshared.so"):
        assert gap in table.partition("Not confined:")[2]


def test_the_report_leads_with_the_programs_own_lines(
    reported: Workspace, report: dict[str, Any]
) -> None:
    worst = report["own_allocations"][0]
    at = f"src/main.rs:{worst['at']['line']}"
    assert (at, worst["class"]) == (line("shared constructor"), "unsafe")
    assert not report["out_of_budget"]
    lead = succeeds(tool(reported, "report")).stdout.partition("Allocation sites")[0]
    assert "held, 1 unsafe." in lead
    assert f"{at}: it may be written or freed through an untrusted pointer" in lead


def test_the_report_says_when_the_budget_ran_out(tmp_path: Path) -> None:
    example = Workspace.copy_to(tmp_path / "secret", ROOT / "examples/secret")
    example.policy("analysis.budget = 1000\n")
    assert "ran out of its budget" in succeeds(tool(example, "report")).stdout


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: set[tuple[str, str]] = set()
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self.attributes |= {(name, value or "") for name, value in attrs}

    def handle_data(self, data: str) -> None:
        self.text += data


def test_the_page_stands_alone_and_source_stays_text(reported: Workspace) -> None:
    succeeds(tool(reported, "report", "--format=html", "-o", "report.html"))
    page = Page((reported.root / "report.html").read_text())
    assert '</td><script>alert("&amp;")</script>' in page.text
    assert not page.tags & {"script", "link", "img"}
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert links
    assert links <= {f"#{value}" for name, value in page.attributes if name == "id"}


def test_explain_tells_two_callers_of_a_constructor_apart(reported: Workspace) -> None:
    safe = succeeds(tool(reported, "explain", line("safe call"))).stdout
    assert "a heap object is in safe memory" in safe
    assert "unsafe memory" not in safe
    moved = succeeds(tool(reported, "explain", line("unsafe call"))).stdout
    assert moved.startswith("warning: a heap object is in unsafe memory")
    chain = re.findall(r"(?:-->|:::) (\S+:\d+):", moved)
    steps = map(line, ["shared constructor", "unsafe call", "handed over"])
    assert chain[:4] == [*steps, CANVAS_WRITE]


def test_explain_names_the_foreign_call(reported: Workspace) -> None:
    text = succeeds(tool(reported, "explain", line("reached by C"))).stdout
    assert "a stack slot is in unsafe memory" in text
    assert line("first foreign call") in text


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("src/main.rs:1", "the nearest is on line"),
        ("src/other.rs:1", "no object in src/other.rs"),
        ("src/main.rs", "expected a file and a line"),
    ],
)
def test_explain_says_what_it_did_not_find(reported: Workspace, place: str, message: str) -> None:
    result = tool(reported, "explain", place)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_library_alone_is_no_program(reported: Workspace) -> None:
    result = tool(reported, "report", "-p", "canvas")
    assert result.returncode == 2
    assert "nothing isolated was built" in result.stderr


def test_a_debug_report_shows_what_the_policy_gives_up(program: Workspace) -> None:
    try:
        program.policy("trusted = ['canvas']\nviolation = 'audit'\n")
        [report] = json.loads(
            succeeds(program.cargo("stockade", "report", "--format=json")).stdout
        )["programs"]
        succeeds(program.cargo("stockade", "verify"))
        program.policy("[profile.dev]\nisolate = false\n")
        exempt = program.cargo("stockade", "report")
    finally:
        (program.root / "stockade.toml").unlink()
    assert {"audit", "trusted_crate"} <= {gap["kind"] for gap in report["unconfined"]}
    assert "canvas" not in report["crates"]
    assert exempt.returncode == 2
    assert "target/debug/program was built with isolation off" in exempt.stderr


def test_verify_accepts_the_program(reported: Workspace) -> None:
    summary = succeeds(tool(reported, "verify")).stdout
    assert re.search(r"checked: [1-9].*final IR: [1-9].*gated: [1-9].*objections: 0", summary)


@pytest.mark.parametrize(
    ("stage", "pattern", "replacement", "objection"),
    [
        ("bc", r"call void @stockade\.check\(.*", "", CANVAS_WRITE),
        ("bc", r"(@stockade\.check\(ptr %[^,]+, i64) 8,", r"\1 7,", "`getentropy`"),
        ("bc", *WITHOUT_GATE),
        ("final.bc", r"call preserve_allcc void @__stockade_check_slow\(.*", "", CANVAS_WRITE),
        ("final.bc", r"(lshr i64 %\S+,) 41", r"\1 42", CANVAS_WRITE),
        ("final.bc", *WITHOUT_GATE),
    ],
    ids=["no checks", "short check", "no gate", "no cold path", "wide test", "no gate at last"],
)
def test_verify_objects_to_a_weakened_program(
    reported: Workspace, stage: str, pattern: str, replacement: str, objection: str
) -> None:
    [module] = reported.root.glob(f"target/release/deps/program-*.stockade.{stage}")
    intact = module.read_bytes()
    text = succeeds(run(system.llvm_tool("llvm-dis"), module, "-o", "-")).stdout
    try:
        module.write_text(re.sub(pattern, replacement, text))
        result = tool(reported, "verify")
    finally:
        module.write_bytes(intact)
    assert result.returncode == 1, result.stdout + result.stderr
    assert objection in result.stdout


def test_the_stamp_survives_strip(plain: bytes, tmp_path: Path) -> None:
    (binary := tmp_path / "stripped").write_bytes(plain)
    succeeds(run("strip", "--strip-all", binary))
    policy = json.loads(succeeds(inspect(binary, "--format=json")).stdout)["policy"]
    assert policy["toolchain"] == (isolating() / "lib/stockade/build-id").read_text().strip()
    assert (policy["violation"], policy["region_size"]) == ("abort", 64 << 30)


def test_inspect_refuses_what_enforces_nothing(plain: bytes, tmp_path: Path) -> None:
    (audited := tmp_path / "audited").write_bytes(plain.replace(b"n=abort\n", b"n=audit\n"))
    for binary, status, message in (
        (audited, 1, "audit mode"),
        (Path("/bin/sh"), 1, "is not isolated"),
        (Path(__file__), 2, "not an ELF binary"),
    ):
        result = inspect(binary)
        assert result.returncode == status
        assert message in result.stdout + result.stderr


def test_doctor_passes_a_whole_toolchain() -> None:
    text = succeeds(run(isolating() / "bin/cargo-stockade", "doctor")).stdout
    has_keys = "ospke" in Path("/proc/cpuinfo").read_text().split()
    assert re.search(rf"(?m)^{'ok' if has_keys else 'warning'} +protection keys", text)


def test_doctor_names_a_missing_part(tmp_path: Path) -> None:
    files.link_tree(isolating() / "bin", tmp_path / "bin")
    shutil.copytree(isolating() / "lib/stockade/manifests", tmp_path / "lib/stockade/manifests")
    result = run(tmp_path / "bin/cargo-stockade", "doctor")
    assert result.returncode == 1
    assert re.search(r"error +toolchain: \S+ and \d+ more are missing", result.stdout)


@pytest.mark.parametrize(
    ("example", "flags", "printed"),
    [("owned_buffer", ["--release"], "1\n"), ("moved_into_unsafe", [], "7\n")],
)
def test_an_exposed_protected_value_fails_the_build(
    program: Workspace, example: str, flags: list[str], printed: str
) -> None:
    result = program.cargo("build", "--example", example, *flags)
    assert result.returncode != 0
    assert "a `Protected` value would be in unsafe memory" in result.stderr
    for comment, label in (("protected", "protected here"), ("allocated", "allocated here")):
        place = line(comment, f"examples/{example}.rs")
        assert re.search(rf"{place}:.*{label}", result.stderr), result.stderr
    control = program.with_stock().cargo("run", "--example", example, CARGO_TARGET_DIR="stock")
    assert succeeds(control).stdout == printed


def test_every_exposed_value_is_listed_with_a_remedy(program: Workspace) -> None:
    errors = program.cargo("build", "--example", "two_keys").stderr
    for key in ("first key", "second key"):
        assert re.search(rf"{line(key, 'examples/two_keys.rs')}:.*allocated here", errors), errors
    assert errors.count("= help: if that object only holds the value") == 2
