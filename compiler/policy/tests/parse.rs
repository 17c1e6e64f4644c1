use stockade_policy::{Policy, locked_packages};

fn error(text: &str) -> String {
    Policy::parse(text).unwrap_err().to_string()
}

#[test]
fn an_empty_file_is_the_default() {
    assert_eq!(Policy::parse("# nothing\n").unwrap(), Policy::default());
}

#[test]
fn every_key_reaches_the_policy() {
    let policy = Policy::parse(
        "trusted = ['small-vec']\nffi = 'require'\naccept = ['ring']\nviolation = 'audit'\n\
         [memory]\nregion-size = '4 GiB'\nstack_size = 1_048_576\n\
         [analysis]\nbudget = 0\nmin-safe-percent = 30\n[profile.dev]\nisolate = false\n",
    )
    .unwrap();
    assert_eq!(
        policy.stamp("id", false),
        "region-size=4294967296\nstack-size=1048576\nffi=require\nviolation=audit\n\
         accept=ring\ntrusted=small_vec\ntoolchain=id\n"
    );
    assert_eq!((policy.budget, policy.min_safe_percent), (Some(0), 30));
    assert_eq!(policy.unisolated_profiles, ["dev"]);
}

#[test]
fn a_branch_free_form_is_stamped_and_segue_chooses_its_region() {
    let stamp = |text| Policy::parse(text).unwrap().stamp("id", false);
    assert_eq!(
        stamp("confinement = 'check'"),
        Policy::default().stamp("id", false)
    );
    let (mask, segue) = (
        stamp("confinement = 'mask'"),
        stamp("confinement = 'segue'"),
    );
    assert!(mask.starts_with("region-size=68719476736\n") && mask.contains("\nconfinement=mask\n"));
    assert!(
        segue.starts_with("region-size=4294967296\n") && segue.contains("\nconfinement=segue\n")
    );
}

#[test]
fn a_branch_free_form_refuses_the_settings_that_it_cannot_honour() {
    let audit = error("violation = 'audit'\nconfinement = 'mask'");
    assert!(
        audit.starts_with("stockade.toml:2: `violation = \"audit\"` needs"),
        "{audit}"
    );
    let size = error("confinement = 'segue'\n[memory]\nregion-size = '64 GiB'");
    assert!(
        size.starts_with("stockade.toml:1: ") && size.contains("4 GiB"),
        "{size}"
    );
    assert!(Policy::parse("confinement = 'segue'\nmemory.region-size = '4 GiB'").is_ok());
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let plain = "trusted = ['a']\n[memory]\nregion-size = '1g'\n";
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    assert_eq!(
        Policy::parse(&windows).unwrap(),
        Policy::parse(plain).unwrap()
    );
}

#[test]
fn an_unknown_key_gets_its_line_and_a_suggestion() {
    assert_eq!(
        error("\ntrustd = []"),
        "stockade.toml:2: unknown key `trustd`; did you mean `trusted`?"
    );
    assert_eq!(
        error("budget = 1"),
        "stockade.toml:1: unknown key `budget`; did you mean `analysis.budget`?"
    );
    assert_eq!(
        error("[memory]\nffi = 'warn'"),
        "stockade.toml:2: unknown key `memory.ffi`; `ffi` goes above the first table"
    );
}

#[test]
fn bad_values_are_refused() {
    for text in [
        "memory.region-size = '3 GiB'",
        "memory.region-size = '1 MiB'",
        "memory.region-size = '99999999999 TiB'",
        "memory.stack-size = 'large'",
        "analysis.budget = -1",
        "analysis.min-safe-percent = 101",
        "trusted = 'bytes'",
        "accept = [\"a\\nviolation=audit\"]",
        "ffi = true",
        "confinement = 'gs'",
        "profile.dev.isolate = 'no'",
    ] {
        assert!(error(text).contains("` must be "), "{text}");
    }
    assert!(error("\ntrusted = [").starts_with("stockade.toml:2: "));
}

#[test]
fn a_misspelt_crate_gets_its_line_and_a_suggestion() {
    let known =
        locked_packages("[[package]]\nname = \"http-body\"\n[[package]]\nname = \"bytes\"\n");
    let policy = Policy::parse("trusted = [\n'http_body',\n'byets',\n]").unwrap();
    assert_eq!(
        policy.check_crate_names(&known).unwrap_err().to_string(),
        "stockade.toml:3: no crate is named `byets`; did you mean `bytes`?"
    );
}

#[test]
fn only_a_target_that_cannot_be_isolated_is_exempted() {
    let policy = Policy::parse("[target.wasm32-wasip1]\nisolate = false").unwrap();
    assert_eq!(policy.unisolated_targets, ["wasm32-wasip1"]);
    assert!(error("target.wasm32-wasip1.isolate = true").contains("must be false"));
    assert!(error("target.x86_64-unknown-linux-gnu.isolate = false").contains("a profile"));
}

#[test]
fn a_library_is_stamped_as_one_and_cannot_have_the_process() {
    assert!(
        Policy::default()
            .stamp("id", true)
            .contains("\nlibrary=true\n")
    );
    let demand = |text| Policy::parse(text).unwrap().demand_on_process();
    assert_eq!(
        demand("confinement = 'segue'"),
        Some("`confinement = \"segue\"`")
    );
    assert_eq!(demand("ffi = 'require'"), Some("`ffi = \"require\"`"));
    assert_eq!(demand("analysis.min-safe-percent = 1"), None);
}
