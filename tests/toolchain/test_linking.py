"""The link reads only what a program uses, and must still find all of that."""

import pytest
from support import isolating, run, stock, succeeds

LIBRARY = r"""
unsafe extern "C" {
    safe fn defined_nowhere();
}
pub fn unused() {
    defined_nowhere()
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = construct;
extern "C" fn construct() {
    println!("constructed");
}

pub static TABLE: [fn() -> u32; 1] = [|| 7];

extern "C" fn named_by_assembly() -> u32 {
    35
}
std::arch::global_asm!(".globl jump", "jump: jmp {}", sym named_by_assembly);
unsafe extern "C" {
    pub safe fn jump() -> u32;
}

#[unsafe(no_mangle)]
extern "C" fn found_by_name() -> u32 {
    100
}
"""
PROGRAM = r"""
unsafe extern "C" {
    safe fn found_by_name() -> u32;
}
fn main() {
    println!("{}", library::TABLE[0]() + library::jump() + found_by_name());
}
"""


def compile_both(toolchain, folder, program, *flags):
    (folder / "library.rs").write_text(LIBRARY)
    (folder / "program.rs").write_text(program)
    rustc = (toolchain / "bin/rustc", "--edition=2024", *flags)
    succeeds(run(*rustc, "--crate-type=rlib", "library.rs", cwd=folder))
    return run(*rustc, "--extern=library=liblibrary.rlib", "program.rs", cwd=folder)


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("toolchain", [isolating, stock])
def test_what_no_call_names_is_linked_too(tmp_path, toolchain, level):
    succeeds(compile_both(toolchain(), tmp_path, PROGRAM, f"-Copt-level={level}"))
    assert succeeds(run(tmp_path / "program")).stdout == "constructed\n142\n"


def test_a_symbol_with_two_definitions_is_named(tmp_path):
    again = '#[unsafe(no_mangle)] extern "C" fn found_by_name() {} fn main() { library::jump(); }'
    built = compile_both(isolating(), tmp_path, again)
    assert built.returncode != 0
    assert "the symbol `found_by_name` is defined twice" in built.stderr


@pytest.mark.parametrize("flag", ["-Cinstrument-coverage", "-Cprofile-generate"])
def test_what_instrumentation_puts_in_each_crate_may_repeat(tmp_path, flag):
    # A profile names unused functions too.
    program = PROGRAM + '#[unsafe(no_mangle)] extern "C" fn defined_nowhere() {}'
    succeeds(compile_both(isolating(), tmp_path, program, flag))
    ran = succeeds(run(tmp_path / "program", cwd=tmp_path))
    assert ran.stdout == "constructed\n142\n"
    [profile] = tmp_path.glob("*.profraw")
    assert profile.stat().st_size
