//! Go's settings: the environment, the file that `go env -w` writes, and GOFLAGS.

use std::path::PathBuf;
use std::sync::LazyLock;

/// A setting that is not empty. The environment beats the file, as in `Getenv` of cmd/go's cfg package.
pub fn setting(name: &str) -> Option<String> {
    static SAVED: LazyLock<String> =
        LazyLock::new(|| settings_file().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default());
    let saved = || SAVED.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    variable(name).or_else(|| saved().filter(|value| !value.is_empty()).map(str::to_owned))
}

/// The value of `-NAME=VALUE` or `--NAME=VALUE` in GOFLAGS. The last one counts.
pub fn flag(name: &str) -> Option<String> {
    let flags = setting("GOFLAGS")?;
    let mut value = None;
    for word in words(&flags) {
        if let Some((written, given)) = word.split_once('=')
            && written.trim_start_matches('-') == name
        {
            value = Some(given.to_owned());
        }
    }
    value.filter(|value| !value.is_empty())
}

/// Splits GOFLAGS as Go's `quoted.Split` does. Unlike in a shell, a quote counts only around a whole word, and a
/// backslash is plain text.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let split = match first {
            '"' | '\'' => rest[1..].split_once(first),
            _ => rest.split_once(char::is_whitespace),
        };
        let (word, after) = split.unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn settings_file() -> Option<PathBuf> {
    if let Some(path) = variable("GOENV") {
        return (path != "off").then(|| path.into());
    }
    // As Go's `os.UserConfigDir`.
    let folder = match std::env::consts::OS {
        "windows" => variable("AppData")?.into(),
        "macos" => std::env::home_dir()?.join("Library/Application Support"),
        _ => match variable("XDG_CONFIG_HOME") {
            Some(folder) => folder.into(),
            None => std::env::home_dir()?.join(".config"),
        },
    };
    Some(folder.join("go/env"))
}
