//! From TOML to a [`Policy`], keeping each value's line for the error messages.

use std::mem;
use std::ops::{Range, RangeInclusive};

use stockade_abi::Enumeration;
use stockade_abi::stamp::Confinement;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Policy, TARGET, TrustedCrate, crate_name, size, suggestion};

const KEYS: [&str; 11] = [
    "trusted",
    "ffi",
    "accept",
    "violation",
    "confinement",
    "memory.region-size",
    "memory.stack-size",
    "analysis.budget",
    "analysis.min-safe-percent",
    "profile.NAME.isolate",
    "target.NAME.isolate",
];
const REGION_SIZES: RangeInclusive<u64> = 256 << 20..=16 << 40;
const STACK_SIZES: RangeInclusive<u64> = 64 << 10..=16 << 30;
/// What a 32-bit offset from `%gs` reaches.
const SEGUE_REGION: u64 = 4 << 30;

pub(crate) fn policy(text: &str) -> Result<Policy, Error> {
    let table = DeTable::parse(text).map_err(|error| Error {
        line: error.span().map(|span| line_of(text, &span)),
        message: error.message().trim().to_owned(),
    })?;
    let mut policy = Policy::default();
    // Zero until the file gives a size, since the default depends on the form of confinement.
    let default_region = mem::take(&mut policy.region_size);
    apply_table(&mut policy, text, "", table.get_ref())?;
    if policy.region_size == 0 {
        policy.region_size = match policy.confinement {
            Confinement::Segue => SEGUE_REGION,
            _ => default_region,
        };
    }
    match conflict(&policy) {
        Some((key, message)) => Err(Error {
            line: (table.get_ref().get(key)).map(|value| line_of(text, &value.span())),
            message: message.to_owned(),
        }),
        None => Ok(policy),
    }
}

/// A key that does not go with the other settings, and why.
fn conflict(policy: &Policy) -> Option<(&'static str, &'static str)> {
    if policy.confinement != Confinement::Check && policy.audit {
        Some((
            "confinement",
            "`violation = \"audit\"` needs `confinement = \"check\"`: no other form sees a stray write",
        ))
    } else if policy.confinement == Confinement::Segue && policy.region_size != SEGUE_REGION {
        Some((
            "confinement",
            "`confinement = \"segue\"` needs a region of 4 GiB: remove `memory.region-size`",
        ))
    } else {
        None
    }
}

fn line_of(text: &str, span: &Range<usize>) -> usize {
    text.bytes()
        .take(span.start)
        .filter(|&byte| byte == b'\n')
        .count()
        + 1
}

fn apply_table(
    policy: &mut Policy,
    text: &str,
    prefix: &str,
    table: &DeTable,
) -> Result<(), Error> {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) if !KEYS.contains(&key.as_str()) => {
                apply_table(policy, text, &format!("{key}."), inner)?;
            }
            _ => apply(
                policy,
                &Setting {
                    text,
                    key: &key,
                    value,
                },
            )?,
        }
    }
    Ok(())
}

fn apply(policy: &mut Policy, setting: &Setting) -> Result<(), Error> {
    let key = setting.key;
    let exempted = |table| key.strip_prefix(table)?.strip_suffix(".isolate");
    if let Some(profile) = exempted("profile.") {
        if !setting.boolean()? {
            policy.unisolated_profiles.push(profile.to_owned());
        }
        return Ok(());
    }
    if let Some(target) = exempted("target.") {
        match (target, setting.boolean()?) {
            (TARGET, true) => {}
            (TARGET, false) => return Err(setting.must_be("true: exempt a profile instead")),
            (_, true) => return Err(setting.must_be(&format!("false: only {TARGET} is isolated"))),
            (_, false) => policy.unisolated_targets.push(target.to_owned()),
        }
        return Ok(());
    }
    match key.replace('_', "-").as_str() {
        "trusted" => {
            let to_crate = |(name, line): (String, usize)| TrustedCrate {
                name: crate_name(&name),
                line,
            };
            policy.trusted = setting.names()?.into_iter().map(to_crate).collect();
        }
        "accept" => policy.accept = setting.names()?.into_iter().map(|(name, _)| name).collect(),
        "ffi" => policy.require_ffi = setting.is_second_of("warn", "require")?,
        "violation" => policy.audit = setting.is_second_of("abort", "audit")?,
        "confinement" => {
            let form = (setting.value.get_ref().as_str()).and_then(Confinement::named);
            let expected = "\"check\", \"mask\" or \"segue\"";
            policy.confinement = form.ok_or_else(|| setting.must_be(expected))?;
        }
        "memory.region-size" => {
            let size = setting
                .size()
                .filter(|n| n.is_power_of_two() && REGION_SIZES.contains(n));
            let expected = "a power of two from 256 MiB to 16 TiB, such as \"64 GiB\"";
            policy.region_size = size.ok_or_else(|| setting.must_be(expected))?;
        }
        "memory.stack-size" => {
            let size = setting.size().filter(|n| STACK_SIZES.contains(n));
            let expected = "from 64 KiB to 16 GiB, such as \"8 MiB\"";
            policy.stack_size = Some(size.ok_or_else(|| setting.must_be(expected))?);
        }
        "analysis.budget" => {
            let steps = setting
                .count()
                .ok_or_else(|| setting.must_be("a number of steps"))?;
            policy.budget = Some(steps);
        }
        "analysis.min-safe-percent" => {
            let percent = setting.count().filter(|&n| n <= 100);
            let expected = "a whole number from 0 to 100";
            policy.min_safe_percent = percent.ok_or_else(|| setting.must_be(expected))?;
        }
        _ => return Err(setting.unknown()),
    }
    Ok(())
}

struct Setting<'a> {
    text: &'a str,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl Setting<'_> {
    fn error(&self, message: String) -> Error {
        Error {
            line: Some(line_of(self.text, &self.value.span())),
            message,
        }
    }

    fn must_be(&self, expected: &str) -> Error {
        self.error(format!("`{}` must be {expected}", self.key))
    }

    fn unknown(&self) -> Error {
        // A key that is only under the wrong heading is the commonest slip.
        let last = |key| str::rsplit(key, '.').next();
        let hint = match KEYS.iter().find(|known| last(known) == last(self.key)) {
            Some(known) if known.contains('.') => format!("; did you mean `{known}`?"),
            Some(known) => format!("; `{known}` goes above the first table"),
            None => suggestion(self.key, &KEYS),
        };
        self.error(format!("unknown key `{}`{hint}", self.key))
    }

    fn boolean(&self) -> Result<bool, Error> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.must_be("true or false"))
    }

    fn is_second_of(&self, first: &str, second: &str) -> Result<bool, Error> {
        match self.value.get_ref().as_str() {
            Some(word) if word == first || word == second => Ok(word == second),
            _ => Err(self.must_be(&format!("\"{first}\" or \"{second}\""))),
        }
    }

    fn count(&self) -> Option<u64> {
        let integer = self.value.get_ref().as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    fn size(&self) -> Option<u64> {
        self.count()
            .or_else(|| size::parse(self.value.get_ref().as_str()?))
    }

    fn names(&self) -> Result<Vec<(String, usize)>, Error> {
        let name = |item: &Spanned<DeValue>| {
            let name = item.get_ref().as_str()?.trim();
            let is_name = !name.is_empty() && !name.contains(char::is_control);
            is_name.then(|| (name.to_owned(), line_of(self.text, &item.span())))
        };
        let names = self
            .value
            .get_ref()
            .as_array()
            .and_then(|items| items.iter().map(name).collect());
        names.ok_or_else(|| self.must_be("a list of names, such as [\"one\", \"two\"]"))
    }
}
