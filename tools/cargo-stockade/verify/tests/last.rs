//! Each final module is accepted as it is, and not once its test is removed or weakened.

use stockade_verify::{Verdict, verify};

const PRELUDE: &str = r#"
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
@__stockade_policy = constant [42 x i8] c"region-size=4294967296\0Aconfinement=segue\0A\00"
@__stockade_region_base = external global i64
declare ptr @stockade.untrusted.buggy(ptr)
declare void @stockade.check(ptr, i64, ptr)
declare void @__stockade_check_slow(ptr, i64, ptr)
@__stockade_stack_mirror = external global ptr
declare ptr @__stockade_find_mirror(ptr, i64)
declare ptr @__errno_location()
declare i32 @epoll_wait(i32, ptr, i32, i32)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!stockade.functions = !{!3}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 1, scope: !3)
"#;
const MARKED: &str = "%p = call ptr @stockade.untrusted.buggy(ptr %a)
    call void @stockade.check(ptr %p, i64 8, ptr null)
    store i64 0, ptr %p, !dbg !4";
const OFFSET: &str = "%base = load i64, ptr @__stockade_region_base
    %address = ptrtoint ptr %a to i64
    %offset = sub i64 %address, %base";

fn judge(last: &str) -> Verdict {
    let [marked, last] = [MARKED, last].map(|body| {
        let head = "define void @f(ptr %a, ptr %b, i64 %n) !dbg !3";
        format!("{PRELUDE}{head} {{\nentry:\n{OFFSET}\n{body}\nret void\n}}")
    });
    verify(marked.as_bytes(), Some(last.as_bytes())).unwrap()
}

/// Each change must lose the proof, and those in `refused` must be objected to.
#[track_caller]
fn assert_needs(body: &str, refused: &[(&str, &str)], unproven: &[(&str, &str)]) {
    let verdict = judge(body);
    assert_eq!(verdict.final_writes, 1, "{verdict}");
    for (objections, changes) in [(1, refused), (0, unproven)] {
        for (good, bad) in changes {
            let verdict = judge(&body.replace(good, bad));
            let found = (verdict.final_writes, verdict.objections.len());
            assert_eq!(found, (0, objections), "with `{bad}`: {verdict}");
        }
    }
}

#[test]
fn a_store_needs_its_test_and_its_cold_path() {
    let body = "%inside = icmp ult i64 %offset, 4294967296
        %w = getelementptr i8, ptr %a, i64 4096
        br i1 %inside, label %write, label %cold
        cold: call void @__stockade_check_slow(ptr %w, i64 8, ptr null)
        br label %write
        write: store i64 0, ptr %w, !dbg !4";
    let refused = [
        ("4294967296", "4294967297"),
        ("icmp ult", "icmp slt"),
        ("label %write, label %cold", "label %cold, label %write"),
        ("(ptr %w, i64 8", "(ptr %b, i64 8"),
        ("store i64 0, ptr %w", "store i64 0, ptr %b"),
        ("(ptr %w, i64 8", "(ptr %w, i64 7"),
        ("i64 4096", "i64 1048576"),
    ];
    assert_needs(body, &refused, &[("i64 4096", "i64 %n")]);
}

#[test]
fn a_test_may_be_a_shift_and_a_cold_path_may_check_in_pieces() {
    let body = "%high = lshr i64 %offset, 32
        %inside = icmp eq i64 %high, 0
        br i1 %inside, label %write, label %cold
        cold: %rest = getelementptr i8, ptr %a, i64 4
        call void @__stockade_check_slow(ptr %a, i64 4, ptr null)
        call void @__stockade_check_slow(ptr %rest, i64 4, ptr null)
        br label %write
        write: store i64 0, ptr %a, !dbg !4";
    let refused = [
        ("%offset, 32", "%offset, 33"),
        ("%high, 0", "%high, 1"),
        ("(ptr %a, i64 4", "(ptr %a, i64 3"),
        ("(ptr %rest, i64 4", "(ptr %rest, i64 3"),
    ];
    assert_needs(body, &refused, &[]);
}

#[test]
fn an_index_may_be_compared_with_a_limit_that_depends_on_its_base() {
    let body = "%room = icmp ult i64 %offset, 4294966496
        %limit = select i1 %room, i64 100, i64 0
        %w = getelementptr i64, ptr %a, i64 %n
        %short = icmp ult i64 %n, %limit
        br i1 %short, label %write, label %other
        other: ret void
        write: store i64 0, ptr %w, !dbg !4";
    let refused = [("i64 100, i64 0", "i64 100, i64 1")];
    let unproven = [
        ("i64 100,", "i64 102,"),
        ("ult i64 %n,", "ult i64 %address,"),
    ];
    assert_needs(body, &refused, &unproven);
}

#[test]
fn a_limit_may_be_merged_wherever_its_base_is() {
    let body = "%room = icmp ult i64 %offset, 4294966496
        %first = select i1 %room, i64 100, i64 0
        br label %loop
        loop: %limit = phi i64 [%first, %entry], [%next, %grow], [%limit, %write]
        %start = phi ptr [%start, %write], [%a, %entry], [%grown, %grow]
        %w = getelementptr i64, ptr %start, i64 %n
        %short = icmp ult i64 %n, %limit
        br i1 %short, label %write, label %grow
        grow: %grown = load ptr, ptr %b
        %number = ptrtoint ptr %grown to i64
        %distance = sub i64 %number, %base
        %still = icmp ult i64 %distance, 4294966496
        %next = select i1 %still, i64 100, i64 0
        br label %loop
        write: store i64 0, ptr %w, !dbg !4
        br label %loop
        done:";
    let refused = [
        ("[%next, %grow]", "[%limit, %grow]"),
        ("[%next, %grow]", "[%first, %grow]"),
        ("[%start, %write]", "[%b, %write]"),
        ("%still, i64 100, i64 0", "%still, i64 100, i64 1"),
    ];
    assert_needs(body, &refused, &[("%still, i64 100", "%still, i64 102")]);
}

#[test]
fn a_short_index_into_an_unsafe_frame_needs_no_other_test() {
    let body = "%mirror = load ptr, ptr @__stockade_stack_mirror
        %usual = getelementptr i8, ptr %mirror, i64 %address
        %other = call ptr @__stockade_find_mirror(ptr %a, i64 8)
        %own = icmp eq ptr %a, %b
        %frame = select i1 %own, ptr %usual, ptr %other
        %w = getelementptr i64, ptr %frame, i64 %n
        %short = icmp ult i64 %n, 131072
        br i1 %short, label %write, label %done
        write: store i64 0, ptr %w, !dbg !4
        br label %done
        done:";
    let refused = [("ptr %usual, ptr %other", "ptr %a, ptr %other")];
    assert_needs(body, &refused, &[("131072", "131073")]);
}

#[test]
fn a_short_fill_needs_only_its_start_in_the_region() {
    let body = "%inside = icmp ult i64 %offset, 4294967296
        %short = icmp ule i64 %n, 1048576
        %both = and i1 %inside, %short
        br i1 %both, label %write, label %other
        other: ret void
        write: call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 %n, i1 false), !dbg !4";
    assert_needs(body, &[], &[("1048576", "1048577")]);
}

#[test]
fn a_merged_address_must_be_masked_on_each_path() {
    let body = "%low = and i64 %address, 4294967295
        %sum = add i64 %low, %base
        %one = inttoptr i64 %sum to ptr
        %other = getelementptr i8, ptr %one, i64 8
        %choice = icmp eq i64 %n, 0
        %w = select i1 %choice, ptr %one, ptr %other
        store i64 0, ptr %w, !dbg !4";
    assert_needs(body, &[("ptr %one, ptr %other", "ptr %one, ptr %b")], &[]);
}

#[test]
fn errno_needs_no_check_within_its_four_bytes() {
    let body = "%errno = call ptr @__errno_location()
        store i32 0, ptr %errno, !dbg !4";
    assert_needs(body, &[], &[("store i32", "store i64")]);
}

#[test]
fn a_write_of_unknown_length_may_skip_a_check_only_if_that_is_empty() {
    let body = "%some = icmp ne i64 %n, 0
        br i1 %some, label %cold, label %write
        cold: call void @__stockade_check_slow(ptr %a, i64 %n, ptr null)
        br label %write
        write: call i32 @epoll_wait(i32 0, ptr %a, i32 1, i32 0), !dbg !4";
    let objections = |body: &str| judge(body).objections.len();
    assert_eq!(objections(body), 0);
    assert_eq!(objections(&body.replace("%n, 0", "%n, 1")), 1);
    assert_eq!(objections(&body.replace("i64 %n, ptr", "i64 8, ptr")), 1);
}

#[test]
fn a_range_needs_both_ends_and_its_length_tested() {
    let body = "%end = add i64 %offset, %n
        %some = or i64 %offset, %n
        %all = or i64 %some, %end
        %inside = icmp ult i64 %all, 4294967296
        br i1 %inside, label %write, label %other
        other: ret void
        write: call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 %n, i1 false), !dbg !4";
    let unproven = [
        ("%some, %end", "%some, 0"),
        ("or i64 %offset, %n", "or i64 %offset, 0"),
    ];
    assert_needs(body, &[("ult i64 %all", "ult i64 %n")], &unproven);
}

#[test]
fn a_loop_may_walk_from_a_tested_start_in_short_steps() {
    let body = "%inside = icmp ult i64 %offset, 4294967296
        br i1 %inside, label %loop, label %done
        loop: %i = phi i64 [0, %entry], [%next, %loop]
        %w = getelementptr i64, ptr %a, i64 %i
        store i64 0, ptr %w, !dbg !4
        %next = add i64 %i, 1
        %again = icmp ne i64 %next, %n
        br i1 %again, label %loop, label %done
        done:";
    let unproven = [("%i, 1", "%i, 200000"), ("[0, %entry]", "[%n, %entry]")];
    assert_needs(body, &[("i1 %inside", "i1 true")], &unproven);
}

#[test]
fn a_redirected_store_needs_its_mask_and_its_base() {
    let masked = "%low = and i64 %address, 4294967295
        %inside = add i64 %low, %base
        %w = inttoptr i64 %inside to ptr
        store i64 0, ptr %w, !dbg !4";
    assert_needs(
        masked,
        &[("4294967295", "8589934591"), ("%low, %base", "%low, 0")],
        &[],
    );
    let relative = "%low = and i64 %address, 4294967295
        %w = inttoptr i64 %low to ptr addrspace(256)
        store i64 0, ptr addrspace(256) %w, !dbg !4";
    assert_needs(
        relative,
        &[("i64 %low to", "i64 %address to"), ("(256)", "(257)")],
        &[],
    );
}

#[test]
fn the_base_may_be_loaded_on_each_path_to_a_test() {
    let body = "%first = icmp eq i64 %n, 0
        br i1 %first, label %again, label %test
        again: %reloaded = load i64, ptr @__stockade_region_base
        br label %test
        test: %either = phi i64 [%base, %entry], [%reloaded, %again]
        %distance = sub i64 %address, %either
        %inside = icmp ult i64 %distance, 4294967296
        br i1 %inside, label %write, label %done
        write: store i64 0, ptr %a, !dbg !4
        br label %done
        done:";
    assert_needs(body, &[("[%reloaded,", "[%n,")], &[]);
}

#[test]
fn the_result_of_a_test_may_arrive_in_a_phi() {
    let body = "%inside = icmp ult i64 %offset, 4294967296
        %first = icmp eq i64 %n, 0
        br i1 %first, label %again, label %test
        again: %still = icmp ult i64 %offset, 4294967296
        br label %test
        test: %either = phi i1 [%inside, %entry], [%still, %again]
        br i1 %either, label %write, label %done
        write: store i64 0, ptr %a, !dbg !4
        br label %done
        done:";
    assert!(judge(body).objections.is_empty());
    for untested in ["[%first,", "[true,"] {
        let verdict = judge(&body.replace("[%still,", untested));
        assert_eq!(verdict.objections.len(), 1, "with `{untested}`");
    }
}
