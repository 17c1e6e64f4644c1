//! A second library for the same host.

use stockade::Protected;

#[unsafe(no_mangle)]
pub extern "C" fn other_work(is_aimed: bool) -> u8 {
    let (key, mut scratch) = (Protected::new(vec![7_u8; 32]), vec![0; 32]);
    careless::stamp(&mut scratch);
    if is_aimed {
        let address = format!("{:p}", key.as_ptr());
        careless::touch(usize::from_str_radix(&address[2..], 16).unwrap());
    }
    key[0] + scratch[1]
}
