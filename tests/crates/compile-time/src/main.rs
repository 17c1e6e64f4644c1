//! Prints whether the secret survived in a build script and in a macro, and then tries here.

fn main() {
    println!("{} {}", env!("IN_BUILD_SCRIPT"), macros::secret_survives!());
    println!("{}", app::secret_survives(true));
}
