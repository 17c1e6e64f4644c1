fn main() {
    cc::Build::new().file("queue.c").compile("queue");
}
