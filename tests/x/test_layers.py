"""The lint that keeps dependencies one-way."""

import pytest

from xpy.testing import layers


def objections(root, sources):
    for name, text in {"low/a.h": "", "high/b.h": "", **sources}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [line.removeprefix(f"{root}/") for line in layers.objections(root, ["low", "high"])]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("low/a.cpp", '#include "high/b.h"'),
        ("low/a.cpp", '#include "../high/b.h"'),
        ("low/a.rs", "use crate::high::b;"),
        ("low/a.rs", "use crate::{low::{c, d}, high};"),
        ("low/a.rs", "fn f() { $crate::high::b(); }"),
        ("low/a.rs", "use super::super::high;"),
        ("low/mod.rs", "use super::high::b;"),
    ],
)
def test_a_use_of_a_higher_layer_is_named_with_its_line(tmp_path, name, line):
    expected = f"{name}:2: `low` uses `high`, which is not below it"
    assert objections(tmp_path, {name: f"\n{line}\n"}) == [expected]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("high/b.cpp", '#include "low/a.h"\n#include "high/b.h"\n#include "llvm/IR/Module.h"'),
        ("high/b.rs", "use crate::{low::{self, other}, high::c,};"),
        ("low/a.rs", "use super::high;\n// As crate::high does.\npub(crate) fn f() {}"),
        ("low/mod.rs", "mod tests {\n    use super::*;\n}"),
        ("test/a.cpp", '#include "high/b.h"'),
    ],
)
def test_lower_layers_siblings_and_comments_are_allowed(tmp_path, name, text):
    assert objections(tmp_path, {name: text}) == []


def test_a_file_at_the_top_is_above_every_layer(tmp_path):
    sources = {"Top.h": "", "high/b.cpp": '#include "Top.h"'}
    assert objections(tmp_path, sources) == [
        "high/b.cpp:1: `high` uses `Top.h`, which is not below it"
    ]


def test_a_new_folder_must_be_listed(tmp_path):
    (objection,) = objections(tmp_path, {"new/c.h": ""})
    assert objection.startswith("new: `[layers]` in config.toml must list")
