//! Go's regular expressions: checked by Go's grammar, and rewritten for the regex crate to match with.

use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::crd::Kubernetes;
use crate::server::switch::Switch;

/// The most memory that the regex crate may spend on one compiled pattern.
const LARGEST_PROGRAM: usize = 128 << 20;
/// Go's bound on a count, on the product of nested counts, and on nesting.
const MOST: u32 = 1000;
/// A class that no character is in.
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";
const POSIX_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// What `\p{..}` takes, in lower case and without separators.
const UNICODE_CLASSES: &str = "any ascii assigned \
    c cc cf cn co cs l lc ll lm lo lt lu m mc me mn n nd nl no p pc pd pe pf pi po ps s sc sk sm so z zl zp zs \
    casedletter closepunctuation cntrl combiningmark connectorpunctuation control currencysymbol dashpunctuation \
    decimalnumber digit enclosingmark finalpunctuation format initialpunctuation letter letternumber lineseparator \
    lowercaseletter mark mathsymbol modifierletter modifiersymbol nonspacingmark number openpunctuation other \
    otherletter othernumber otherpunctuation othersymbol paragraphseparator privateuse punct punctuation separator \
    spaceseparator spacingmark surrogate symbol titlecaseletter unassigned uppercaseletter \
    adlam ahom arabic armenian avestan balinese bamum batak bengali bhaiksuki bopomofo brahmi braille buginese buhid \
    carian chakma cham cherokee chorasmian common coptic cuneiform cypriot cyrillic deseret devanagari dogra duployan \
    elbasan elymaic ethiopic georgian glagolitic gothic grantha greek gujarati gurmukhi han hangul hanunoo hatran \
    hebrew hiragana inherited javanese kaithi kannada katakana kawi kharoshthi khmer khojki khudawadi lao latin lepcha \
    limbu lisu lycian lydian mahajani makasar malayalam mandaic manichaean marchen medefaidrin miao modi mongolian mro \
    multani myanmar nabataean nandinagari newa nko nushu ogham oriya osage osmanya palmyrene phoenician rejang runic \
    samaritan saurashtra sharada shavian siddham sinhala sogdian soyombo sundanese syriac tagalog tagbanwa takri tamil \
    tangsa tangut telugu thaana thai tibetan tifinagh tirhuta toto ugaritic vai vithkuqi wancho yezidi yi";

/// The scripts that came with `Switch::MoreScripts`. Before it, Go cannot spell one of several words.
const LATER_SCRIPTS: &str = "\
    anatolianhieroglyphs bassavah canadianaboriginal caucasianalbanian cyprominoan divesakuru egyptianhieroglyphs \
    garay gunjalagondi gurungkhema hanifirohingya imperialaramaic inscriptionalpahlavi inscriptionalparthian kayahli \
    khitansmallscript kiratrai lineara linearb masaramgondi meeteimayek mendekikakui meroiticcursive \
    meroitichieroglyphs nagmundari newtailue nyiakengpuachuehmong olchiki oldhungarian olditalic oldnortharabian \
    oldpermic oldpersian oldsogdian oldsoutharabian oldturkic olduyghur olonal pahawhhmong paucinhau phagspa \
    psalterpahlavi signwriting sorasompeng sunuwar sylotinagri taile taitham taiviet todhri tulutigalari warangciti \
    zanabazarsquare";

/// Why the server's Go would refuse the pattern. Nothing is compiled.
pub fn check(pattern: &str, server: Kubernetes) -> Result<(), String> {
    let names_a_class = pattern.contains("\\p") || pattern.contains("\\P");
    translate_with(pattern, names_a_class && server.has(Switch::MoreScripts)).map(drop)
}

/// A matcher that accepts the strings that Go's does. It has no capture groups.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    // Each level of nesting in Go's pattern becomes up to four in ours.
    let built = RegexBuilder::new(&translate(pattern)?).nest_limit(4 * MOST).size_limit(LARGEST_PROGRAM).build();
    built.map_err(|_| "the pattern is too large to try".to_owned())
}

/// Whether the pattern matches anywhere in the text. Each pattern is compiled once in a run.
pub fn matches(pattern: &str, text: &str) -> Result<bool, String> {
    type Compiled = Arc<Result<Regex, String>>;
    static COMPILED: LazyLock<Mutex<FxHashMap<String, Compiled>>> = LazyLock::new(Mutex::default);
    let cache = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = cache().get(pattern).cloned();
    let compiled = known.unwrap_or_else(|| {
        let compiled = Arc::new(compile(pattern));
        cache().insert(pattern.to_owned(), Arc::clone(&compiled));
        compiled
    });
    match &*compiled {
        Ok(regex) => Ok(regex.is_match(text)),
        Err(reason) => Err(reason.clone()),
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    any_case: bool,
    multi_line: bool,
    dot_takes_newline: bool,
    lazy: bool,
}

/// Something that a repetition can follow.
#[derive(Clone, Copy)]
struct Operand {
    /// Where it starts in the output.
    start: usize,
    /// The largest product of nested counts within it.
    copies: u32,
    /// It ends in a repetition, so the regex crate needs a group around it before another.
    repeated: bool,
}

/// How often a repetition lets its operand match.
#[derive(Clone, Copy)]
struct Counts {
    least: u32,
    most: Option<u32>,
}

struct OpenGroup {
    operand: Operand,
    outer_flags: Flags,
}

/// Flags are resolved here and written on each operand, so the two dialects' scoping rules never meet.
#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    flags: Flags,
    last: Option<Operand>,
    groups: Vec<OpenGroup>,
    knows_later_scripts: bool,
}

/// The same pattern in the regex crate's syntax. It refuses what Parse in Go's regexp/syntax refuses.
pub fn translate(pattern: &str) -> Result<String, String> {
    translate_with(pattern, true)
}

fn translate_with(pattern: &str, knows_later_scripts: bool) -> Result<String, String> {
    let out = String::with_capacity(pattern.len() * 2);
    let mut translator = Translator { rest: pattern, out, knows_later_scripts, ..<_>::default() };
    let mut after_repetition = false;
    while !translator.rest.is_empty() {
        let before = translator.rest;
        let counts = translator.counts();
        match counts {
            Some(_) if after_repetition => {
                return Err(format!("`{}` follows another repetition", translator.since(before)));
            }
            Some(counts) => translator.repeat(counts, before)?,
            None => translator.element()?,
        }
        after_repetition = counts.is_some();
    }
    if translator.groups.is_empty() { Ok(translator.out) } else { Err("a `(` is never closed".to_owned()) }
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn next(&mut self) -> Option<char> {
        let found = self.rest.chars().next()?;
        self.rest = &self.rest[found.len_utf8()..];
        Some(found)
    }

    /// The text up to a delimiter, which is consumed too.
    fn until(&mut self, delimiter: &str) -> Option<&'a str> {
        let (inside, rest) = self.rest.split_once(delimiter)?;
        self.rest = rest;
        Some(inside)
    }

    fn since(&self, before: &'a str) -> &'a str {
        &before[..before.len() - self.rest.len()]
    }

    /// Reads a repetition. Braces that do not hold plain counts are ordinary characters.
    fn counts(&mut self) -> Option<Counts> {
        if self.eat("*") {
            return Some(Counts { least: 0, most: None });
        }
        if self.eat("+") {
            return Some(Counts { least: 1, most: None });
        }
        if self.eat("?") {
            return Some(Counts { least: 0, most: Some(1) });
        }
        let braced = self.rest.strip_prefix('{')?;
        let (inside, after) = braced.split_at(braced.find(|found: char| !found.is_ascii_digit() && found != ',')?);
        let after = after.strip_prefix('}')?;
        let counts = match inside.split_once(',') {
            None => Counts { least: count(inside)?, most: count(inside) },
            Some((least, "")) => Counts { least: count(least)?, most: None },
            Some((least, most)) => Counts { least: count(least)?, most: Some(count(most)?) },
        };
        self.rest = after;
        Some(counts)
    }

    fn repeat(&mut self, Counts { least, most }: Counts, before: &'a str) -> Result<(), String> {
        let written = self.since(before);
        let operand = self.last.ok_or_else(|| format!("`{written}` has nothing to repeat"))?;
        if most.is_some_and(|most| most < least) {
            return Err(format!("`{written}` counts downward"));
        }
        let copies = if most == Some(0) { 1 } else { operand.copies.saturating_mul(most.unwrap_or(least).max(1)) };
        if copies > MOST {
            return Err(format!("`{written}` makes more than {MOST} repetitions, counting those inside it"));
        }
        if operand.repeated {
            self.out.insert_str(operand.start, "(?:");
            self.out.push(')');
        }
        self.out.push_str(written);
        // The flag `U` swaps the meaning of the `?` that makes a repetition lazy.
        if self.eat("?") != self.flags.lazy {
            self.out.push('?');
        }
        self.last = Some(Operand { copies, repeated: true, ..operand });
        Ok(())
    }

    /// Ends the last operand: its counts now belong to the group around it.
    fn settle(&mut self) {
        if let (Some(last), Some(group)) = (self.last.take(), self.groups.last_mut()) {
            group.operand.copies = group.operand.copies.max(last.copies);
        }
    }

    fn operand(&mut self, write: impl FnOnce(&mut String)) {
        self.settle();
        self.last = Some(Operand { start: self.out.len(), copies: 1, repeated: false });
        if self.flags.any_case {
            self.out.push_str("(?i:");
            write(&mut self.out);
            self.out.push(')');
        } else {
            write(&mut self.out);
        }
    }

    fn verbatim(&mut self, text: &str) {
        self.operand(|out| out.push_str(text));
    }

    fn literal(&mut self, code: u32) {
        self.operand(|out| write_range(out, code, code));
    }

    fn element(&mut self) -> Result<(), String> {
        if let Some(class) = self.class_escape()? {
            self.verbatim(&class);
            return Ok(());
        }
        let Flags { multi_line, dot_takes_newline, .. } = self.flags;
        match self.next().unwrap_or_default() {
            '(' => self.open_group()?,
            ')' => {
                self.settle();
                let group = self.groups.pop().ok_or("a `)` closes nothing")?;
                self.out.push(')');
                self.last = Some(group.operand);
                self.flags = group.outer_flags;
            }
            '|' => {
                self.settle();
                self.out.push('|');
            }
            '^' => self.verbatim(if multi_line { "(?m:^)" } else { "^" }),
            '$' => self.verbatim(if multi_line { "(?m:$)" } else { "$" }),
            '.' => self.verbatim(if dot_takes_newline { "(?s:.)" } else { "." }),
            '[' => {
                let class = self.bracketed()?;
                self.verbatim(&class);
            }
            '\\' if self.eat("A") => self.verbatim("^"),
            '\\' if self.eat("z") => self.verbatim("$"),
            '\\' if self.eat("b") => self.verbatim(r"(?-u:\b)"),
            '\\' if self.eat("B") => self.verbatim(r"(?-u:\B)"),
            '\\' if self.eat("Q") => {
                let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                for found in quoted.chars() {
                    self.literal(found.into());
                }
            }
            '\\' => {
                let code = self.escaped()?;
                self.literal(code);
            }
            plain => self.literal(plain.into()),
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        let outer_flags = self.flags;
        if ["?=", "?!", "?<=", "?<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err("Go has no look-ahead or look-behind".to_owned());
        }
        if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name = self.until(">").filter(|name| !name.is_empty()).filter(is_word);
            name.ok_or("a group's name takes letters, digits and `_`, and ends with `>`")?;
        } else if self.eat("?") && self.set_flags()? == ')' {
            return Ok(());
        }
        self.settle();
        self.groups
            .push(OpenGroup { operand: Operand { start: self.out.len(), copies: 1, repeated: false }, outer_flags });
        self.out.push_str("(?:");
        if self.groups.len() < MOST as usize { Ok(()) } else { Err(format!("groups nest {MOST} deep")) }
    }

    /// Returns the `:` or `)` that ends the flags.
    fn set_flags(&mut self) -> Result<char, String> {
        let before = self.rest;
        let mut on = true;
        loop {
            match self.next() {
                Some('i') => self.flags.any_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_takes_newline = on,
                Some('U') => self.flags.lazy = on,
                Some('-') if on && !self.rest.starts_with([':', ')']) => on = false,
                Some(end @ (':' | ')')) => return Ok(end),
                _ => return Err(format!("Go has no `(?{}`; its flags are i, m, s and U", self.since(before))),
            }
        }
    }

    /// The code point that follows a backslash.
    fn escaped(&mut self) -> Result<u32, String> {
        let before = self.rest;
        let octal = before.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let hex = |digits: &str| if digits.starts_with('+') { None } else { u32::from_str_radix(digits, 16).ok() };
        let code = match self.next().ok_or("the pattern ends in a backslash")? {
            // One digit from 1 to 7 with no other after it would be a backreference.
            first @ '0'..='7' if first == '0' || octal > 1 => {
                self.rest = &before[octal..];
                u32::from_str_radix(&before[..octal], 8).ok()
            }
            '1'..='9' => return Err("Go has no backreferences".to_owned()),
            'x' if self.eat("{") => self.until("}").and_then(hex).filter(|code| *code <= char::MAX.into()),
            'x' => {
                let code = self.rest.get(..2).and_then(hex);
                if code.is_some() {
                    self.rest = &self.rest[2..];
                }
                code
            }
            'u' => return Err(r"Go has no `\u`; it writes a code point as `\x{00e9}`".to_owned()),
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            other => (other.is_ascii() && !other.is_ascii_alphanumeric()).then_some(other.into()),
        };
        code.ok_or_else(|| format!("Go has no escape `\\{}`", self.since(before)))
    }

    /// `\d`, `\pL` and their kin, in a form that can stand inside or outside brackets.
    fn class_escape(&mut self) -> Result<Option<String>, String> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(None) };
        let members = match letter.to_ascii_lowercase() {
            b'd' => Some("0-9"),
            b's' => Some(r"\t\n\f\r "),
            b'w' => Some("0-9A-Za-z_"),
            b'p' => None,
            _ => return Ok(None),
        };
        let before = self.rest;
        self.rest = &before[2..];
        let is_negated = letter.is_ascii_uppercase();
        if let Some(members) = members {
            return Ok(Some(class_of(members, is_negated)));
        }
        let name = if self.eat("{") { self.until("}").map(str::to_owned) } else { self.next().map(String::from) };
        let name = name.unwrap_or_default();
        let bare = name.strip_prefix('^').unwrap_or(&name).replace(['_', '-', ' '], "").to_ascii_lowercase();
        let members = match bare.as_str() {
            "cs" | "surrogate" => NOTHING.to_owned(),
            "lc" => r"\p{casedletter}".to_owned(),
            _ if is_among(&bare, UNICODE_CLASSES) => format!(r"\p{{{bare}}}"),
            _ if self.knows_later_scripts && is_among(&bare, LATER_SCRIPTS) => format!(r"\p{{{bare}}}"),
            _ => return Err(format!("Go has no class `{}`", self.since(before))),
        };
        // `\P{^Greek}` is negated twice.
        Ok(Some(class_of(&members, is_negated != name.starts_with('^'))))
    }

    fn bracketed(&mut self) -> Result<String, String> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        loop {
            let before = self.rest;
            if let Some((name, rest)) = before.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                self.rest = rest;
                if !is_among(name.strip_prefix('^').unwrap_or(name), POSIX_CLASSES) {
                    return Err(format!("Go has no class `{}`", self.since(before)));
                }
                let _ = write!(class, "[{}]", self.since(before));
            } else if let Some(members) = self.class_escape()? {
                class.push_str(&members);
            } else {
                let low = self.member()?;
                let high = if !self.rest.starts_with("-]") && self.eat("-") { self.member()? } else { low };
                if high < low {
                    return Err(format!("the range `{}` runs backward", self.since(before)));
                }
                write_range(&mut class, low, high);
            }
            if self.eat("]") {
                return Ok(class + "]");
            }
        }
    }

    fn member(&mut self) -> Result<u32, String> {
        match self.next().ok_or("a `[` is never closed")? {
            '\\' => self.escaped(),
            plain => Ok(plain.into()),
        }
    }
}

/// A count of a repetition, which has no leading zero. One that overflows is over Go's bound too.
fn count(digits: &str) -> Option<u32> {
    let is_plain = digits == "0" || (digits.starts_with(|first| matches!(first, '1'..='9')) && !digits.contains(','));
    is_plain.then(|| digits.parse().unwrap_or(u32::MAX))
}

fn class_of(members: &str, is_negated: bool) -> String {
    if is_negated { format!("[^{members}]") } else { format!("[{members}]") }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Go lets a pattern name surrogates, which no text holds, so an end among them moves to the nearest character.
fn write_range(out: &mut String, low: u32, high: u32) {
    let low = char::from_u32(low).unwrap_or('\u{E000}');
    let high = char::from_u32(high).unwrap_or('\u{D7FF}');
    if low > high {
        return out.push_str(NOTHING);
    }
    regex_syntax::escape_into(low.encode_utf8(&mut [0; 4]), out);
    if low < high {
        out.push('-');
        regex_syntax::escape_into(high.encode_utf8(&mut [0; 4]), out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_class_compiles() {
        for name in UNICODE_CLASSES.split(' ').chain(LATER_SCRIPTS.split(' ')) {
            assert!(compile(&format!(r"\p{{{name}}}")).is_ok(), "{name}");
        }
    }
}
