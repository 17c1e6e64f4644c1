"""The command line of x.py."""

import argparse
import os
from pathlib import Path

from . import dist, profile, rustc_source, toolchain
from .bench import command as bench
from .config import TOOLCHAIN, Failure
from .shell import say
from .testing import suites
from .testing.checks import Options


def _build(args: argparse.Namespace) -> int:
    toolchain.build(args.only)
    say(f"The toolchain is in {TOOLCHAIN}")
    return 0


def _run(args: argparse.Namespace) -> int:
    manifest = args.path if args.path.name == "Cargo.toml" else args.path / "Cargo.toml"
    if not manifest.is_file():
        raise Failure(f"{manifest} does not exist; give the folder of a crate")
    toolchain.build()
    cargo = str(TOOLCHAIN / "bin/cargo")
    command = [cargo, "run", "--release", "--manifest-path", str(manifest), *args.arguments]
    os.execve(cargo, command, toolchain.environment(dict(os.environ)))


def _test(args: argparse.Namespace) -> int:
    names = [*args.suites, *(["crates", "services"] if args.crates else [])]
    return suites.run(names, Options(args.bless, args.guest, args.filter))


def _profile(_args: argparse.Namespace) -> int:
    profile.write()
    return 0


def _dist(_args: argparse.Namespace) -> int:
    print(dist.tarball())
    return 0


def _install(args: argparse.Namespace) -> int:
    dist.install(args.prefix)
    return 0


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--rustc-source",
        metavar="TARBALL",
        help=f"a copy of upstream's source tarball (or ${rustc_source.TARBALL_VARIABLE})",
    )
    parser = argparse.ArgumentParser(
        prog="./x.py",
        description="Every command first installs and builds whatever it needs.",
        epilog="Downloads and builds are kept in $STOCKADE_CACHE, by default ~/.cache/stockade.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", parents=[common], help="build build/toolchain")
    build.add_argument(
        "--only", action="append", default=[], choices=toolchain.PARTS, help="just this part"
    )
    build.set_defaults(action=_build)

    run = commands.add_parser("run", parents=[common], help="build and run a crate, isolated")
    run.add_argument("path", type=Path, metavar="PATH", help="the crate's folder")
    run.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to `cargo run --release`")
    run.set_defaults(action=_run)

    test = commands.add_parser(
        "test",
        parents=[common],
        help="run the lints and tests",
        epilog=suites.overview(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    test.add_argument(
        "suites", nargs="*", metavar="SUITE", help="by default, all but the long ones"
    )
    test.add_argument("--crates", action="store_true", help="the suites `crates` and `services`")
    test.add_argument("--filter", default="", metavar="TEXT", help="only names that contain this")
    test.add_argument("--bless", action="store_true", help="rewrite expected output and formatting")
    test.add_argument("--guest", action="store_true", help="use QEMU even if the CPU has keys")
    test.set_defaults(action=_test)

    measure = commands.add_parser("bench", parents=[common], help="measure what isolation costs")
    bench.add_arguments(measure)
    measure.set_defaults(action=bench.run)

    record = commands.add_parser("profile", parents=[common], help="record rustc's profile anew")
    record.set_defaults(action=_profile)

    tarball = commands.add_parser("dist", parents=[common], help="write a tarball to build/dist")
    tarball.set_defaults(action=_dist)

    install = commands.add_parser("install", parents=[common], help="install and link with rustup")
    install.add_argument(
        "--prefix",
        type=Path,
        default=Path("~/.local"),
        metavar="DIR",
        help="the toolchain goes in DIR/lib/stockade (default: %(default)s)",
    )
    install.set_defaults(action=_install)
    return parser


def main() -> int:
    args = _parser().parse_args()
    if args.rustc_source:
        os.environ[rustc_source.TARBALL_VARIABLE] = args.rustc_source
    try:
        return int(args.action(args))
    except (Failure, OSError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("Interrupted; the same command carries on from here.")
        return 130
