//! Builds the plug-in that `deep_bind` opens.
fn main() {
    let library = format!("{}/libplugin.so", std::env::var("OUT_DIR").unwrap());
    let built = std::process::Command::new("gcc")
        .args([
            "-shared",
            "-fPIC",
            "-O0",
            "-fno-builtin",
            "plugin.c",
            "-o",
            &library,
        ])
        .status();
    assert!(built.unwrap().success());
    println!("cargo:rustc-env=PLUGIN={library}");
    println!("cargo:rerun-if-changed=plugin.c");
}
