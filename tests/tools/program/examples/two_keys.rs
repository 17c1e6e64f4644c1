use stockade::Protected;

fn main() {
    let mut first = Protected::new(vec![0_u8; 32]); // first key
    let mut second = Protected::new(vec![0_u8; 64]); // second key
    canvas::draw(&mut first, 0, 1);
    canvas::draw(&mut second, 0, 2);
    println!("{}", first[0] + second[0]);
}
