//! A Python extension with no unsafe code. A bug in its dependency lets a picture change its password.
#![forbid(unsafe_code)]

#[pyo3::pymodule]
mod doorman {
    use pyo3::pyfunction;
    use std::sync::Mutex;

    static PASSWORD: Mutex<[u8; 9]> = Mutex::new(*b"swordfish");
    static PIXELS: Mutex<Vec<u8>> = Mutex::new(Vec::new());

    #[pyfunction]
    fn change_password(new: [u8; 9]) {
        *PASSWORD.lock().unwrap() = new;
    }

    #[pyfunction]
    fn admits(guess: &str) -> bool {
        *PASSWORD.lock().unwrap() == guess.as_bytes()
    }

    /// Returns a line for the log, which has two addresses in it.
    #[pyfunction]
    fn new_canvas(size: usize) -> String {
        let mut pixels = PIXELS.lock().unwrap();
        *pixels = vec![0; size];
        format!(
            "{:p} {:p}",
            pixels.as_ptr(),
            PASSWORD.lock().unwrap().as_ptr()
        )
    }

    #[pyfunction]
    fn draw(position: usize, row: &[u8]) {
        canvas::draw(&mut PIXELS.lock().unwrap(), position, row);
    }
}
