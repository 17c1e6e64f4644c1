//! Passes only without isolation, which shows that build scripts get none.

fn main() {
    println!(
        "cargo::rustc-env=IN_BUILD_SCRIPT={}",
        app::secret_survives(true)
    );
}
