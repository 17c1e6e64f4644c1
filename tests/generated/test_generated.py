"""Seeded programs send pointers along random routes and then write through them.

If the analysis loses a pointer on the way, its object stays in safe memory and the write is
reported as a violation. GENERATED_SEEDS=N runs N programs of each kind instead of one.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support import isolating, regions, run, succeeds

ROUTES_FILE = Path(__file__).with_name("routes.rs")
ROUTES = re.findall(r"pub fn (by_\w+)", ROUTES_FILE.read_text())
THROUGH_LIBC = [route for route in ROUTES if route.startswith("by_libc_")]
THROUGH_FIELDS = ["by_mutex", "by_unsized_arc", "by_shared_trait_object", "by_channel", "by_future"]
SEEDS = range(int(os.environ.get("GENERATED_SEEDS", "1")))
JOURNEYS = 14
#: Has a program of any size treated as a large one.
AS_LARGE = {"STOCKADE_THRESHOLDS": "all=0,solver.large-program=0"}

# What is set up, what travels, the pointer to write through once it is `back`, and the result.
OBJECTS = [
    ("", "Box::new(1u64)", "&raw mut *back", "*back"),
    ("", "vec![1u64; 3]", "back.as_mut_ptr()", "back[0]"),
    ("", "(7u8, vec![Box::new(1u64)])", "&raw mut *back.1[0]", "*back.1[0]"),
    ("let mut local = 1u64;", "Raw(&raw mut local)", "back.0", "local"),
    ("let mut heap = vec![1u64; 2];", "Raw(&raw mut heap[1])", "back.0", "heap[1]"),
    (
        "static CELL: AtomicU64 = AtomicU64::new(1);",
        "&CELL",
        "back.as_ptr()",
        "CELL.load(SeqCst)",
    ),
]

PRELUDE = """#![allow(unused)]
mod routes;
use routes::*;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

struct Raw(*mut u64);
unsafe impl Send for Raw {}
/// Gives each journey its own instances of the routes, so that one cannot cover for another.
struct Tagged<const JOURNEY: usize, T>(T);
"""


def journey(number, routes, generator):
    setup, traveller, pointer, result = generator.choice(OBJECTS)
    expression = f"Tagged::<{number}, _>({traveller})"
    for route in routes:
        expression = f"{route}({expression})"
    return f"""
#[inline(never)]
fn journey_{number}() {{
    {setup}
    let mut back = {expression}.0;
    unsafe {{ ({pointer}).offset(black_box(0)).write({number} + 2) }};
    assert_eq!({result}, {number} + 2);
}}"""


def program(kind, seed):
    generator = random.Random(f"{kind} {seed}")
    if kind == "libc":
        # Alone, since any other route could move the object for them.
        routes = [[route] for route in THROUGH_LIBC]
    else:
        firsts = generator.sample(ROUTES, JOURNEYS)
        if kind == "large":
            firsts[: len(THROUGH_FIELDS)] = THROUGH_FIELDS
        routes = [[it, *generator.sample(ROUTES, generator.randint(0, 2))] for it in firsts]
    functions = "".join(journey(number, it, generator) for number, it in enumerate(routes))
    calls = "".join(f"journey_{number}();" for number in range(len(routes)))
    bystander = 'let kept = black_box(vec![0u64; 3]); println!("{:p}", kept.as_ptr());'
    return f"{PRELUDE}{functions}\nfn main() {{ {bystander} {calls} }}\n"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["optimised", "debug", "no-budget", "libc", "large"])
def test_every_pointer_arrives(kind, seed, tmp_path):
    shutil.copy(ROUTES_FILE, tmp_path)
    (tmp_path / "main.rs").write_text(program(kind, seed))
    if kind == "no-budget":
        (tmp_path / "stockade.toml").write_text("analysis.budget = 0\n")
    level = 3 if kind in ("optimised", "libc", "large") else 0
    flags = ["--edition=2024", "-Cstrip=debuginfo", f"-Copt-level={level}"]
    variables = AS_LARGE if kind == "large" else {}
    succeeds(run(isolating() / "bin/rustc", *flags, "main.rs", cwd=tmp_path, **variables))

    result = succeeds(run(tmp_path / "main", STOCKADE_LOG="layout"))
    unsafe = regions(result.stderr)
    assert unsafe
    if kind != "no-budget":
        assert not any(int(result.stdout, 16) in region for region in unsafe)
