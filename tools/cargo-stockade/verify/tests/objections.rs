//! Each program is accepted with its check or gate, and refused once that is removed or weakened.

use stockade_verify::{Verdict, verify};

const PRELUDE: &str = r#"
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
@__stockade_policy = constant [16 x i8] c"trusted=vetted\0A\00"
declare ptr @stockade.untrusted.buggy(ptr)
declare void @stockade.contents.buggy(ptr, ...)
declare ptr @stockade.foreign.buggy(ptr)
declare void @stockade.check(ptr, i64, ptr)
declare ptr @stockade.suspect.buggy(ptr)
declare void @stockade.check_suspect(ptr, i64, ptr)
declare void @stockade.check_call(ptr, ptr, i1, ptr)
declare void @__stockade_check_free(ptr, ptr)
declare void @_RNvCs1_7___rustc14___rust_dealloc(ptr, i64, i64)
declare i64 @read(i32, ptr, i64)
declare i32 @ioctl(i32, i64, ...)
declare void @paint(ptr)
"#;
const MARK: &str = "%p = call ptr @stockade.untrusted.buggy(ptr %a)";
const STORE: &str = "store i64 0, ptr %w";
const CHECK: &str = "call void @stockade.check(ptr %w, i64 8, ptr null)";

fn program(body: &str, rest: &str) -> String {
    format!(
        "{PRELUDE}define void @f(ptr %a, ptr %b, i64 %n, i1 %c) {{\n{body}\nret void\n}}\n{rest}"
    )
}

fn judge(program: &str) -> Verdict {
    verify(program.as_bytes(), None).unwrap()
}

#[track_caller]
fn assert_needs(program: &str, good: &str, weakened: &[&str]) {
    let verdict = judge(program);
    assert!(verdict.objections.is_empty(), "{verdict}");
    assert_eq!(verdict.checked_writes + verdict.gated_calls, 1, "{verdict}");
    for bad in weakened {
        let verdict = judge(&program.replace(good, bad));
        assert_eq!(verdict.objections.len(), 1, "with `{bad}`: {verdict}");
    }
}

/// `steps` lead from the marked pointer `%p` to `%w`.
#[track_caller]
fn assert_follows(steps: &str, rest: &str) {
    assert_needs(
        &program(&format!("{MARK}\n{steps}\n{CHECK}\n{STORE}"), rest),
        CHECK,
        &[""],
    );
}

#[test]
fn nothing_is_stored_through_a_parameter_that_is_always_null() {
    let callees = format!(
        "define internal void @forward(ptr %slot, ptr %p) {{
            call void @keep(ptr %slot, ptr %p)
            ret void
        }}
        define internal void @keep(ptr %slot, ptr %p) {{
            store ptr %p, ptr %slot
            %w = load ptr, ptr %slot
            {STORE}
            ret void
        }}"
    );
    let objections = |more: &str| {
        let body = format!("{MARK}\ncall void @forward(ptr null, ptr %p)\n{more}");
        judge(&program(&body, &callees)).objections.len()
    };
    assert_eq!(objections(""), 0);
    assert_eq!(objections("call void @forward(ptr %b, ptr %p)"), 1);
    assert_eq!(objections("store ptr @forward, ptr %b"), 1);
}

#[test]
fn a_check_must_cover_every_byte() {
    let steps = "%w = getelementptr inbounds {i32, i64}, ptr %p, i64 0, i32 1
        %late = getelementptr i8, ptr %p, i64 9
        %far = getelementptr i8, ptr %w, i64 %n";
    let good = "ptr %p, i64 16";
    let body = format!("{MARK}\n{steps}\ncall void @stockade.check({good}, ptr null)\n{STORE}");
    let weakened = [
        "ptr %p, i64 15",
        "ptr %late, i64 -1",
        "ptr %b, i64 16",
        "ptr %far, i64 8",
        "ptr %w, i64 %n",
    ];
    assert_needs(&program(&body, ""), good, &weakened);
}

#[test]
fn a_check_must_come_first_on_every_path() {
    let shaped = |before, side, after| {
        let body = format!(
            "%w = call ptr @stockade.untrusted.buggy(ptr %a)\n{before}
            br i1 %c, label %side, label %join
            side:\n{side}\nbr label %join
            join:\n{STORE}\n{after}"
        );
        judge(&program(&body, "")).objections.len()
    };
    assert_eq!(
        [
            shaped(CHECK, "", ""),
            shaped("", CHECK, ""),
            shaped("", "", CHECK)
        ],
        [0, 1, 1]
    );
}

#[test]
fn a_check_before_a_loop_does_not_cover_its_steps() {
    let body = format!(
        "{MARK}
        br label %turn
        turn:
        %w = phi ptr [%p, %0], [%next, %turn]
        {CHECK}\n{STORE}
        %next = getelementptr i8, ptr %w, i64 8
        br i1 %c, label %turn, label %end
        end:"
    );
    let hoisted = body
        .replace(CHECK, "")
        .replacen("br", &(CHECK.replace("%w", "%p") + "\nbr"), 1);
    assert_needs(&program(&body, ""), &body, &[&hoisted]);
}

#[test]
fn a_fill_needs_its_own_length() {
    let body = format!(
        "{MARK}
        call void @stockade.check(ptr %p, i64 %n, ptr null)
        call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)"
    );
    assert_needs(
        &program(&body, ""),
        "i64 %n, ptr null",
        &["i64 64, ptr null"],
    );
}

#[test]
fn atomics_and_frees_need_checks() {
    let check = CHECK.replace("%w", "%p");
    let free = "call void @__stockade_check_free(ptr %p, ptr null)";
    for (good, write, bad) in [
        (&*check, "atomicrmw add ptr %p, i64 1 seq_cst", ""),
        (&check, "cmpxchg ptr %p, i64 0, i64 1 seq_cst seq_cst", free),
        (
            free,
            "call void @_RNvCs1_7___rustc14___rust_dealloc(ptr %p, i64 8, i64 8)",
            &check,
        ),
    ] {
        assert_needs(
            &program(&format!("{MARK}\n{good}\n{write}"), ""),
            good,
            &[bad],
        );
    }
}

#[test]
fn follows_choices_structs_and_integers() {
    assert_follows("%w = select i1 %c, ptr %b, ptr %p", "");
    assert_follows(
        "%half = insertvalue {ptr, i64} poison, ptr %p, 0
        %slice = insertvalue {ptr, i64} %half, i64 1, 1
        %w = extractvalue {ptr, i64} %slice, 0",
        "",
    );
    assert_follows(
        "%i = ptrtoint ptr %p to i64\n%j = and i64 %i, -16\n%w = inttoptr i64 %j to ptr",
        "",
    );
}

#[test]
fn follows_memory_copies_and_marked_contents() {
    assert_follows(
        "%one = alloca [2 x ptr]\n%two = alloca [2 x ptr]
        %in = getelementptr i8, ptr %one, i64 8
        store ptr %p, ptr %in
        call void @llvm.memcpy.p0.p0.i64(ptr %two, ptr %one, i64 16, i1 false)
        %out = getelementptr ptr, ptr %two, i64 1
        %w = load ptr, ptr %out",
        "",
    );
    assert_follows(
        "call void (ptr, ...) @stockade.contents.buggy(ptr %b, i64 0, i64 0)\n%w = load ptr, ptr %b",
        "",
    );
}

#[test]
fn follows_results_out_parameters_and_statics() {
    let rest = "@kept = global ptr null
        define internal ptr @same(ptr %x) { ret ptr %x }
        define internal void @put(ptr %to, ptr %x) { store ptr %x, ptr %to\nret void }
        define internal ptr @fetch() { %x = load ptr, ptr @kept\nret ptr %x }";
    assert_follows("%w = call ptr @same(ptr %p)", rest);
    assert_follows(
        "call void @put(ptr %b, ptr %p)\n%w = load ptr, ptr %b",
        rest,
    );
    assert_follows(
        "call void @put(ptr @kept, ptr %p)\n%w = call ptr @fetch()",
        rest,
    );
}

#[test]
fn a_call_must_go_to_the_clone_that_has_the_check() {
    let rest = format!(
        "define internal void @plain(ptr %w) {{\n{STORE}\nret void }}
        define internal void @clone(ptr %w) {{\n{CHECK}\n{STORE}\nret void }}"
    );
    let body = format!("{MARK}\ncall void @plain(ptr %b)\ncall void @clone(ptr %p)");
    assert_needs(
        &program(&body, &rest),
        "@clone(ptr %p)",
        &["@plain(ptr %p)"],
    );
    let wrong = judge(&program(&body.replace("@clone", "@plain"), &rest)).to_string();
    assert!(
        wrong.contains("comes through:\n      f\n      plain\n"),
        "{wrong}"
    );
}

#[test]
fn safe_pointers_need_no_check() {
    let body = format!(
        "{MARK}
        %other = call ptr @same(ptr %p)
        %safe = call ptr @same(ptr %b)
        store i64 0, ptr %safe
        %pair = alloca [2 x ptr]
        store ptr %p, ptr %pair
        %second = getelementptr i8, ptr %pair, i64 8
        %w = load ptr, ptr %second
        {STORE}"
    );
    let verdict = judge(&program(
        &body,
        "define internal ptr @same(ptr %x) { ret ptr %x }",
    ));
    assert!(verdict.objections.is_empty(), "{verdict}");
}

#[test]
fn libc_needs_a_range_check_unless_the_pointer_is_null_or_the_caller_trusted() {
    let body = r#"%some = icmp ne ptr %a, null
        br i1 %some, label %check, label %call
        check:
        call void @stockade.check(ptr %a, i64 8, ptr null)
        br label %call
        call:
        call i64 @read(i32 0, ptr %a, i64 8) "stockade-caller"="buggy""#;
    let whole = program(body, "");
    assert_needs(
        &whole,
        "icmp ne ptr %a",
        &["icmp eq ptr %a", "icmp ne ptr %b"],
    );
    let trusted = whole
        .replace("icmp ne", "icmp eq")
        .replace(r#""buggy""#, r#""vetted""#);
    assert!(judge(&trusted).objections.is_empty());
}

#[test]
fn a_foreign_call_needs_a_stub_that_enters_the_gate() {
    let stub = r#"define internal void @stockade.gate.paint(ptr %x) naked {
        call void asm sideeffect "jmp __stockade_gate\0A", ""()
        unreachable
    }"#;
    let whole = program(
        r#"call void @stockade.gate.paint(ptr %a) "stockade-caller"="buggy""#,
        stub,
    );
    assert_needs(
        &whole,
        "call void @stockade.gate.paint",
        &["call void @paint"],
    );
    assert_needs(&whole, "jmp __stockade_gate", &["jmp paint"]);
}

#[test]
fn a_pointer_to_foreign_code_needs_a_gate() {
    let body = "%either = select i1 %c, ptr @paint, ptr %b
        %callee = call ptr @stockade.foreign.buggy(ptr %either)
        call void %callee(ptr %a)";
    assert_eq!(judge(&program(body, "")).objections.len(), 1);
}

#[test]
fn what_it_cannot_judge_is_listed() {
    let body = r#"%callee = call ptr @stockade.foreign.buggy(ptr %b)
        call void %callee(ptr %a)
        call i32 (i32, i64, ...) @ioctl(i32 0, i64 1, ptr %a) "stockade-caller"="buggy""#;
    let verdict = judge(&program(body, ""));
    assert_eq!((verdict.undecided.len(), verdict.objections.len()), (2, 0));
}

#[test]
fn other_input_is_an_error() {
    for input in [
        "",
        "not IR",
        "BC\u{c0}\u{de}",
        "define void @f() { ret void }",
    ] {
        assert!(verify(input.as_bytes(), None).is_err(), "{input}");
    }
}

#[test]
fn what_is_loaded_through_a_marked_pointer_is_suspect() {
    let wider = CHECK.replace("check", "check_suspect");
    for mark in [MARK.into(), MARK.replace("untrusted", "suspect")] {
        let loads = "%next = load ptr, ptr %p\n%w = load ptr, ptr %next";
        let body = format!("{mark}\n{loads}\n{wider}\n{STORE}");
        assert_needs(
            &program(&body, ""),
            &wider,
            &["", &wider.replace("i64 8", "i64 4")],
        );
    }
}

#[test]
fn the_wider_check_does_not_serve_an_untrusted_pointer() {
    let body = format!("%w = call ptr @stockade.untrusted.buggy(ptr %a)\n{CHECK}\n{STORE}");
    assert_needs(
        &program(&body, ""),
        CHECK,
        &[&CHECK.replace("check", "check_suspect")],
    );
}

#[test]
fn a_call_through_a_suspect_pointer_needs_its_check() {
    let check = "call void @stockade.check_call(ptr %callee, ptr null, i1 false, ptr null)";
    let body = format!("{MARK}\n%callee = load ptr, ptr %p\n{check}\ncall void %callee()");
    let objections = |body: &str| judge(&program(body, "")).objections.len();
    assert_eq!(objections(&body), 0);
    for weakened in ["", &check.replace("%callee", "%b")] {
        assert_eq!(objections(&body.replace(check, weakened)), 1);
    }
}
