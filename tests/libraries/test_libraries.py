"""A `cdylib` and a `staticlib` in hosts written in C, and in an isolated executable."""

import json
from functools import cache
from pathlib import Path

import pytest
from support import Workspace, assert_violation, isolating, run, stock, succeeds

from xpy import files
from xpy.config import BUILD

HERE = Path(__file__).parent
LIBRARIES = ("-p", "guest", "-p", "other")
VICTIMS = ["heap", "local", "static", "thread-local", "local-of-another-thread"]
WAYS = ["so", "a"]


def cargo(toolchain, command, *arguments):
    target = BUILD / "tests" / ("stock" if toolchain is stock else "isolated") / "libraries"
    options = ("--release", "--locked", "--target-dir", target)
    # With the report, one build serves `cargo stockade` too.
    done = Workspace(HERE, toolchain()).cargo(*command, *options, *arguments, STOCKADE_REPORT="1")
    return succeeds(done), target / "release"


@cache
def libraries(toolchain):
    return cargo(toolchain, ["build"], *LIBRARIES)[1]


@cache
def host(toolchain, name, way="so", linker="bfd"):
    folder = libraries(toolchain)
    linked = [folder / f"lib{it}.{way}" for it in ("guest", "other") if name == "linked"]
    flags = ("-O1", f"-fuse-ld={linker}", "-Wl,--gc-sections", f"-Wl,-rpath,{folder}")
    with files.replacing(program := folder / f"host-{name}-{way}-{linker}") as temporary:
        succeeds(run("gcc", *flags, HERE / f"hosts/{name}.c", *linked, "-lm", "-o", temporary))
    return program


@pytest.mark.parametrize("toolchain", [isolating, stock])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("scenario", ["memory", "blocks", "threads", "control", "forks"])
def test_the_host_keeps_what_is_its_own(toolchain, way, scenario):
    result = succeeds(run(host(toolchain, "linked", way), scenario))
    assert (result.stdout, result.stderr) == ("ok\n", "")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        *(([it], "careless/src/lib.rs:") for it in (*VICTIMS, "outer-local", "other")),
        *(([it, "from C"], "careless.c:") for it in VICTIMS),
    ],
)
def test_an_aimed_write_is_stopped(way, arguments, culprit):
    assert succeeds(run(host(stock, "linked", way), *arguments)).stdout.endswith("ok\n")
    stopped = run(host(isolating, "linked", way), *arguments)
    assert_violation(stopped)
    assert culprit in stopped.stderr


def test_a_backtrace_names_the_functions_of_the_library():
    assert "careless::touch" in run(host(isolating, "linked"), "heap", RUST_BACKTRACE="1").stderr


@pytest.mark.parametrize("toolchain", [isolating, stock])
def test_a_threaded_host_loads_and_unloads_it(toolchain):
    command = (host(toolchain, "loader"), libraries(toolchain) / "libguest.so")
    assert succeeds(run(*command)).stdout == "ok\n"
    aimed = run(*command, "heap")
    assert_violation(aimed) if toolchain is isolating else succeeds(aimed)


def test_gates_fail_closed():
    refused = run(host(isolating, "linked"), "memory", STOCKADE_FFI="require")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "cannot confine" in refused.stderr


@pytest.mark.parametrize("way", WAYS)
def test_it_works_inside_an_isolated_executable(way):
    folder = libraries(isolating)
    program = folder / f"embedder-{way}"
    link = (f"-Clink-arg={folder}/libother.{way}", f"-Clink-arg=-Wl,-rpath,{folder}")
    with files.locked(folder / "embedder.lock"):
        cargo(isolating, ["rustc"], "-p", "embedder", "--", *link)
        files.copy(folder / "embedder", program)
    assert succeeds(run(program, "nothing")).stdout == "16\n"
    for victim in ("library", "executable"):
        stopped = run(program, victim)
        assert "stockade: violation: write of 1 byte" in stopped.stderr, stopped.stderr
    assert not inspected(program)["policy"]["library"]


def inspected(file):
    tool = isolating() / "bin/cargo-stockade"
    return json.loads(run(tool, "stockade", "inspect", "--format=json", file).stdout)


@pytest.mark.parametrize("way", WAYS)
def test_inspect_tells_a_library_from_its_host(way):
    assert inspected(libraries(isolating) / f"libguest.{way}")["policy"]["library"]
    assert not inspected(libraries(stock) / f"libguest.{way}")["isolated"]
    assert not inspected(host(isolating, "linked", way))["isolated"]


def test_report_explain_and_verify_cover_libraries():
    report = json.loads(
        cargo(isolating, ["stockade", "report"], *LIBRARIES, "--format=json")[0].stdout
    )
    assert (len(report["programs"]), report["unisolated"]) == (4, [])
    for program in report["programs"]:
        assert "host" in {part["kind"] for part in program["unconfined"]}
    explained = cargo(isolating, ["stockade", "explain"], "other/src/lib.rs:7", *LIBRARIES)[0]
    assert "careless" in explained.stdout
    assert cargo(isolating, ["stockade", "verify"], *LIBRARIES)[0].stdout.count("libguest.") == 2
