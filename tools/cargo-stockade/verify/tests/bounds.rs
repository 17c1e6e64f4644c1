//! Each mark is accepted with its test, and refused once that is removed or weakened.

use stockade_verify::{Verdict, verify};

const PRELUDE: &str = r#"
@__stockade_policy = constant [2 x i8] c"\0A\00"
declare i64 @stockade.spans.buggy(i64, ptr, i64, i64)
declare void @stockade.requires.buggy(i1, i64)
declare ptr @stockade.indexed.buggy(ptr)
declare i1 @stockade.fits_block(ptr, i64)
declare void @stockade.check(ptr, i64, ptr)
declare void @__stockade_refuse_range(ptr, i64, ptr)
declare void @__stockade_refuse_promise(i64, ptr)
declare void @__stockade_check_arena(ptr, ptr, ptr)
declare void @other(...)
declare i64 @read(i32, ptr, i64)
"#;
const OTHER_CONDITION: (&str, &str) = ("br i1 %holds", "br i1 %c");
const FITS: &str = "%holds = call i1 @stockade.fits_block(ptr %a, i64 %n)";
const REFUSE_RANGE: &str = "call void @__stockade_refuse_range(ptr %a, i64 %n, ptr null)";

fn program(test: &str, refusal: &str, marked: &str) -> String {
    format!(
        "{PRELUDE}define void @f(ptr %a, ptr %b, i64 %n, i64 %m, i1 %c) {{
        {test}
        br i1 %holds, label %passed, label %cold
        cold: {refusal}
        unreachable
        passed: {marked}
        ret void }}"
    )
}

fn judge(program: &str) -> Verdict {
    verify(program.as_bytes(), None).unwrap()
}

#[track_caller]
fn assert_needs(program: &str, changes: &[(&str, &str)]) {
    let verdict = judge(program);
    assert!(verdict.objections.is_empty(), "{verdict}");
    assert_eq!(verdict.tested_bounds + verdict.checked_writes, 1);
    let always = [
        ("label %passed, label %cold", "label %cold, label %passed"),
        ("call void @__stockade_", "call void @other() ; "),
    ];
    for (good, bad) in changes.iter().chain(&always) {
        let verdict = judge(&program.replace(good, bad));
        assert_eq!(verdict.objections.len(), 1, "with `{bad}`: {verdict}");
    }
}

#[test]
fn a_range_needs_a_test_of_its_start_and_its_whole_length() {
    let mark = "call i64 @stockade.spans.buggy(i64 %n, ptr %a, i64 1, i64 2)";
    let changes = [
        OTHER_CONDITION,
        ("block(ptr %a", "block(ptr %b"),
        ("buggy(i64 %n", "buggy(i64 %m"),
        ("i64 1, i64 2)", "i64 8, i64 2)"),
    ];
    assert_needs(&program(FITS, REFUSE_RANGE, mark), &changes);
}

#[test]
fn so_does_a_write_by_libc() {
    let call = r#"call void @stockade.check(ptr %a, i64 %n, ptr null)
        call i64 @read(i32 0, ptr %a, i64 %n) "stockade-caller"="buggy""#;
    let shorter = ("block(ptr %a, i64 %n", "block(ptr %a, i64 %m");
    assert_needs(
        &program(FITS, REFUSE_RANGE, call),
        &[OTHER_CONDITION, shorter],
    );
}

#[test]
fn a_promise_needs_a_test_of_itself() {
    let refusal = "call void @__stockade_refuse_promise(i64 0, ptr null)";
    let mark = "call void @stockade.requires.buggy(i1 %holds, i64 0)";
    let test = "%holds = icmp ult i64 %n, %m";
    assert_needs(&program(test, refusal, mark), &[OTHER_CONDITION]);
}

#[test]
fn an_offset_needs_a_test_of_its_arena() {
    let test = "%p = getelementptr i8, ptr %a, i64 %n\n%holds = icmp eq ptr %p, %a";
    let refusal = "call void @__stockade_check_arena(ptr %a, ptr %p, ptr null)";
    let mark = "call ptr @stockade.indexed.buggy(ptr %p)";
    assert_needs(
        &program(test, refusal, mark),
        &[("%a, ptr %p,", "%a, ptr %b,")],
    );
}

#[test]
fn an_offset_from_null_needs_none() {
    let objections = |base| {
        let body = format!(
            "%p = getelementptr i8, ptr {base}, i64 %n
            call ptr @stockade.indexed.buggy(ptr %p)"
        );
        let text = format!("{PRELUDE}define void @f(i64 %n) {{ {body}\nret void }}");
        judge(&text).objections.len()
    };
    assert_eq!(objections("null"), 0);
    assert_eq!(objections("@__stockade_policy"), 1);
}
