"""The runtime and the crate share no code, but must number the kinds of fault alike."""

import re

from xpy.config import ROOT


def numbers(path: str, enum: str) -> dict[str, int]:
    body = (ROOT / path).read_text().split(f"pub enum {enum} {{")[1].split("\n}")[0]
    found, number = {}, -1
    for name, explicit in re.findall(r"(?m)^    (\w+)(?: = (\d+))?,$", body):
        number = found[name] = int(explicit or number + 1)
    return found


def test_runtime_reports_the_numbers_that_the_crate_expects() -> None:
    runtime = numbers("runtime/core/src/domain/report.rs", "Kind")
    crate = numbers("runtime/stockade/src/domain/fault.rs", "FaultKind")
    assert runtime["StrayAccess"] == 1
    assert runtime == {name: crate[name] for name in runtime}
