//! Fills in the hooks that compiler/patches add. Without them the compiler is the released one.

use rustc_codegen_ssa::driver_hooks::{HOOKS, Hooks};

use crate::{attributes, marks, plugin};

pub fn install() {
    rustc_mir_transform::MARK_BODY.get_or_init(|| marks::insert);
    HOOKS.get_or_init(|| Hooks {
        mark_calls: marks::calls_for,
        attributes: attributes::of_instance,
        body: marks::mark_instance,
        link_modules: plugin::link_modules,
        is_left_to_exit: plugin::is_whole_program,
        before_machine_code: plugin::before_machine_code,
    });
}
