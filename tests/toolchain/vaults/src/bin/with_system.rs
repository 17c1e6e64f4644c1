fn main() {
    vaults::run();
}
