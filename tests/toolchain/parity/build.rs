use std::process::Command;

fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let build = |name: &str, flags: &[&str]| {
        let status = Command::new("gcc")
            .args(["-shared", "-fPIC", "-fno-builtin", "plugin.c", "-o"])
            .arg(format!("{out}/lib{name}.so"))
            .args([&format!("-L{out}"), &format!("-Wl,-rpath,{out}")])
            .args(flags)
            .status();
        assert!(status.unwrap().success());
    };
    build("inner", &["-DINNER"]);
    build("plugin", &["-linner", "-Wl,-z,lazy"]);
    build("collector", &["-DCOLLECTOR"]);
    println!("cargo:rustc-env=LIBRARIES={out}");
    println!("cargo:rerun-if-changed=plugin.c");
}
