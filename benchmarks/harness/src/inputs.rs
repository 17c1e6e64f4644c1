//! Inputs that are the same in every run.

use std::fmt::Write;

/// A xorshift generator.
pub struct Random(u64);

impl Default for Random {
    fn default() -> Self {
        Random(0x2545_f491_4f6c_dd1d)
    }
}

impl Random {
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        (((self.word() >> 32) * bound as u64) >> 32) as usize
    }
}

/// Made-up words, of which a few are common and most are rare, as in prose.
struct Vocabulary(Vec<String>);

impl Vocabulary {
    const SIZE_BITS: usize = 11;

    fn new(random: &mut Random) -> Vocabulary {
        const LETTERS: &[u8] = b"eeeeeettttaaaaoooiiinnnssshhrrrddllcumwfgypbvk";
        let word = |rank: usize| {
            let length = 2 + random.below(2 + (rank + 1).ilog2() as usize);
            let letters = (0..length).map(|_| LETTERS[random.below(LETTERS.len())] as char);
            letters.collect()
        };
        Vocabulary((0..1 << Self::SIZE_BITS).map(word).collect())
    }

    fn pick(&self, random: &mut Random) -> &str {
        let bound = 2 << random.below(Self::SIZE_BITS);
        &self.0[random.below(bound)]
    }
}

/// `size` bytes of ASCII: lines of words, with a date or a mail address here and there.
pub fn text(size: usize) -> Vec<u8> {
    let random = &mut Random::default();
    let words = Vocabulary::new(random);
    let mut text = String::with_capacity(size + 64);
    while text.len() < size {
        match random.below(200) {
            0 => write!(
                text,
                "{}@{}.example",
                words.pick(random),
                words.pick(random)
            ),
            1 => write!(
                text,
                "20{:02}-0{}-1{1}",
                random.below(30),
                1 + random.below(9)
            ),
            _ => text.write_str(words.pick(random)),
        }
        .expect("writing to a string cannot fail");
        text.push(if random.below(12) == 0 { '\n' } else { ' ' });
    }
    text.truncate(size);
    text.into_bytes()
}

/// An array of records such as a web service returns, about 230 bytes each.
pub fn json_document(records: usize) -> String {
    let random = &mut Random::default();
    let words = Vocabulary::new(random);
    // One buffer, or the garbage of making the input would count towards the peak memory.
    let mut document = String::with_capacity(records * 256);
    for id in 0..records {
        let [name, first_tag, second_tag] = [(); 3].map(|()| words.pick(random));
        let body = [(); 16].map(|()| words.pick(random)).join(" ");
        let [x, y, likes] = [(); 3].map(|()| random.below(90_000));
        document.push(if id == 0 { '[' } else { ',' });
        document += &format!(
            r#"{{"id":{id},"user":{{"name":"{name}","verified":{},"avatar":null}},"likes":{likes},"place":[{}.{},-{}.{}],"tags":["{first_tag}","{second_tag}"],"text":"{body}\n\"{name}\""}}"#,
            id % 7 == 0,
            x / 1000,
            x % 1000,
            y / 1000,
            y % 1000,
        );
    }
    document + "]"
}
