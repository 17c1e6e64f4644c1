//! Finds the instructions that can change protection-key rights, at any byte offset.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Wrpkru,
    Xrstor,
}

impl Instruction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrpkru => "wrpkru",
            Self::Xrstor => "xrstor",
        }
    }
}

/// Written without branches, so that the loop over a block is vectorised.
fn matches(first: u8, second: u8, third: u8) -> bool {
    let wrpkru = (second == 0x01) & (third == 0xef);
    // Opcode extension 5 with a memory operand. With a register it would be `lfence`.
    let xrstor = (second == 0xae) & (third & 0x38 == 0x28) & (third < 0xc0);
    (first == 0x0f) & (wrpkru | xrstor)
}

/// Calls `found` with the offset of each such instruction in `code`.
pub fn find(code: &[u8], mut found: impl FnMut(usize, Instruction)) {
    const BLOCK: usize = 1024;
    for start in (0..code.len().saturating_sub(2)).step_by(BLOCK) {
        let block = &code[start..code.len().min(start + BLOCK + 2)];
        let hits = || {
            let triples = block.iter().zip(&block[1..]).zip(&block[2..]);
            triples.map(|((&first, &second), &third)| matches(first, second, third))
        };
        if hits().fold(0, |any, hit| any | u8::from(hit)) == 0 {
            continue;
        }
        for (offset, _) in hits().enumerate().filter(|&(_, hit)| hit) {
            let instruction = match block[offset + 1] {
                0x01 => Instruction::Wrpkru,
                _ => Instruction::Xrstor,
            };
            found(start + offset, instruction);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(code: &[u8]) -> Vec<(usize, Instruction)> {
        let mut hits = Vec::new();
        find(code, |offset, instruction| hits.push((offset, instruction)));
        hits
    }

    #[test]
    fn an_instruction_is_found_once_at_every_offset() {
        let wrpkru = ([0x0f, 0x01, 0xef], Instruction::Wrpkru);
        for (bytes, instruction) in [wrpkru, ([0x0f, 0xae, 0x6c], Instruction::Xrstor)] {
            for offset in 0..2100 {
                let mut code = [0x0f; 2102];
                code[offset..offset + 3].copy_from_slice(&bytes);
                assert_eq!(all(&code), [(offset, instruction)]);
            }
        }
    }

    #[test]
    fn near_misses_are_not_reported() {
        let (rdpkru, lfence, xsave) = ([0x0f, 0x01, 0xee], [0x0f, 0xae, 0xe8], [0x0f, 0xae, 0x20]);
        assert_eq!(all(&[rdpkru, lfence, xsave].concat()), []);
        assert_eq!(all(&[0x0f, 0x01]), []);
        assert_eq!(all(&[]), []);
    }
}
