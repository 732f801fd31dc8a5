//! What gofmt makes of a doc comment none of whose lines is indented. Such a comment has no lists and no code, only
//! paragraphs, headings and definitions of links. "Go Doc Comments" on go.dev describes them.

const URL_SCHEMES: [&str; 7] = ["file", "ftp", "gopher", "http", "https", "mailto", "nntp"];

/// The lines are given, and returned, without their `//`.
pub fn doc_comment(lines: &[&str]) -> Vec<String> {
    // Sort the blocks into text and definitions of links.
    let given: Vec<&[&str]> = lines.split(|line| line.is_empty()).filter(|block| !block.is_empty()).collect();
    let mut blocks = Vec::new();
    let mut links = Vec::new();
    for (index, block) in given.iter().enumerate() {
        let defined: Option<Vec<(&str, &str)>> = block.iter().map(|line| link_definition(line)).collect();
        match (block, defined) {
            (_, Some(defined)) => links.extend(defined),
            ([line], _) if line.starts_with("# ") || line.starts_with("#\t") => {
                blocks.push(format!("# {}", line[1..].trim()));
            }
            ([line], _) if is_plain_heading(line) && index > 0 && index + 1 < given.len() => {
                blocks.push(format!("# {line}"));
            }
            _ => blocks.push(with_curly_quotes(&block.join("\n"))),
        }
    }

    // The definitions go to the end, first those that the text uses. Of two with one name, it uses the first.
    let text = blocks.join("\n").replace(['\n', '\t'], " ");
    let (mut used, mut unused) = (Vec::new(), Vec::new());
    for (index, (name, url)) in links.iter().enumerate() {
        let is_used = text.contains(&format!("[{name}]")) && links[..index].iter().all(|(other, _)| other != name);
        if is_used { &mut used } else { &mut unused }.push(format!("[{name}]: {url}"));
    }
    if blocks.is_empty() && !links.is_empty() {
        // The blank line above them is there even with no text above it.
        blocks.push(format!("\n{}", unused.join("\n")));
        unused.clear();
    }
    blocks.extend([used, unused].iter().filter(|group| !group.is_empty()).map(|group| group.join("\n")));
    blocks.join("\n\n").lines().map(str::to_owned).collect()
}

/// The name and the URL in `[name]: https://example.com`.
fn link_definition(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix('[')?.split_once("]:")?;
    let url = rest.strip_prefix([' ', '\t'])?.trim();
    URL_SCHEMES.contains(&url.split_once("://")?.0).then_some((name, url))
}

/// Whether a line reads like a title: capitalised, and with no punctuation that a sentence has.
fn is_plain_heading(line: &str) -> bool {
    let follows = |sign: char| line.match_indices(sign).map(|(at, _)| &line[at + 1..]);
    line.starts_with(char::is_uppercase)
        && line.ends_with(char::is_alphanumeric)
        && !line.contains(|letter| ";:!?+*/=[]{}_^°&§~%#@<\">\\".contains(letter))
        && follows('\'').all(|rest| rest == "s" || rest.starts_with("s "))
        && follows('.').all(|rest| !rest.starts_with(' '))
}

/// Two backquotes or two apostrophes become one quotation mark, but not in a URL or in the fence of a code block.
fn with_curly_quotes(paragraph: &str) -> String {
    let mut out = String::with_capacity(paragraph.len());
    let mut rest = paragraph;
    while let Some(at) = rest.find(['`', '\'', ':']) {
        out += &rest[..at];
        rest = &rest[at..];
        let is_url = rest.starts_with("://") && URL_SCHEMES.iter().any(|scheme| out.ends_with(scheme));
        let (length, replacement) = match rest.as_bytes() {
            _ if is_url => (rest.find(|it: char| it.is_whitespace() || it == '`').unwrap_or(rest.len()), None),
            [b'`', b'`', b'`', ..] => (3, None),
            [b'`', b'`', ..] => (2, Some("“")),
            [b'\'', b'\'', ..] => (2, Some("”")),
            _ => (1, None),
        };
        out += replacement.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    out + rest
}
