//! A secret, and a call that may be aimed at it.
#![forbid(unsafe_code)]

use std::hint::black_box;

const PATTERN: u8 = 0xA5;

/// Goes by way of text, as an attacker's knowledge would, so that no pointer flows.
pub fn address(bytes: &[u8]) -> usize {
    usize::from_str_radix(&format!("{:p}", bytes.as_ptr())[2..], 16).unwrap()
}

/// Calls the dependency, and returns whether the secret survived.
///
/// ```
/// assert!(app::secret_survives(false));
/// ```
///
/// ```ignore
/// assert!(!app::secret_survives(true));
/// ```
#[inline(never)]
pub fn secret_survives(aimed: bool) -> bool {
    let secret = black_box(vec![PATTERN; 64]);
    let mut buffer = black_box(vec![0; 64]);
    let distance = address(&secret).wrapping_sub(address(&buffer));
    careless::put(&mut buffer, if aimed { distance } else { 0 });
    black_box(&buffer);
    black_box(&secret).iter().all(|&byte| byte == PATTERN)
}

#[cfg(test)]
mod tests {
    #[test]
    fn benign() {
        assert!(super::secret_survives(false));
    }

    #[test]
    #[ignore = "passes only without isolation"]
    fn aimed() {
        assert!(!super::secret_survives(true));
    }
}
