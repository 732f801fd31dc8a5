//! Random CEL rules, and a schema and data for them to run on.

use fastrand::Rng;
use serde_json::{Value, json};

/// For each type, by its letter: what needs no further expression, then what does.
///
/// In a form, `$s` is any expression of the type `s`, and `#s` declares a variable of that type.
const FORMS: &[(char, &[&str], &[&str])] = &[
    (
        'b',
        &[
            "true",
            "false",
            "self.on",
            "has(self.text)",
            "has(self.absent)",
            "has(self.labels.a)",
            "has(self.?one.name)",
        ],
        &[
            "($b && $b)",
            "($b || $b)",
            "!$b",
            "($b ? $b : $b)",
            "($i < $i)",
            "($i == $i)",
            "($i >= $d)",
            "($u <= $i)",
            "($d > $d)",
            "($s == $s)",
            "($s != $s)",
            "($s < $s)",
            "($y == $y)",
            "($y >= $y)",
            "($D < $D)",
            "($T == $T)",
            "($T > $T)",
            "($S == $S)",
            "($I != $I)",
            "($M == $M)",
            "($O == $O)",
            "($L == $L)",
            "($o == $o)",
            "($x == $i)",
            "($x == $s)",
            "($x < $x)",
            "(type($x) == string)",
            "(type($x) == int)",
            "(type($D) == google.protobuf.Duration)",
            "($s in $S)",
            "($i in $I)",
            "($s in $M)",
            "($O in $L)",
            "($s in dyn($S))",
            "$s.contains($s)",
            "$s.startsWith($s)",
            "$s.endsWith($s)",
            "$s.matches($r)",
            "matches($s, $r)",
            "$S.all(#s, $b)",
            "$I.exists(#i, $b)",
            "$L.all(#O, $b)",
            "$L.exists_one(#O, $b)",
            "$L.all(#O, $O.tags.all(#s, $b))",
            "$L.exists(#O, $O.ports.exists(#i, $b))",
            "$M.all(#s, $b)",
            "$M.exists(#s, #s, $b)",
            "$S.all(#i, #s, $b)",
            "$L.existsOne(#i, #O, $b)",
            "dyn($S).all(#x, $b)",
            "self.grid.all(#S, $b)",
            "self.byName.all(#s, #P, $b)",
            "has($O.name)",
            "has($P.inner.text)",
            "$o.hasValue()",
            "$I.isSorted()",
            "$S.isSorted()",
            "sets.contains($S, $S)",
            "sets.equivalent($I, $I)",
            "sets.intersects($S, $S)",
            "isURL($w)",
            "($U == $U)",
            "isIP($a)",
            "isCIDR($c)",
            "ip.isCanonical($a)",
            "($A == $A)",
            "($C != $C)",
            "$A.isLoopback()",
            "$A.isGlobalUnicast()",
            "$A.isLinkLocalUnicast()",
            "$A.isLinkLocalMulticast()",
            "$A.isUnspecified()",
            "$C.containsIP($A)",
            "$C.containsIP($a)",
            "$C.containsCIDR($C)",
            "$C.containsCIDR($c)",
            "isQuantity($n)",
            "($Q == $Q)",
            "$Q.isInteger()",
            "$Q.isLessThan($Q)",
            "isSemver($v)",
            "isSemver($v, $b)",
            "$V.isGreaterThan($V)",
            "($V == $V)",
            "$F.validate($s).hasValue()",
            "($F == $F)",
            "format.named($s).hasValue()",
            "bool($s)",
            "($O != null)",
            "optional.ofNonZeroValue($S).hasValue()",
        ],
    ),
    (
        'i',
        &["0", "1", "2", "-1", "3", "0x10", "self.count", "self.one.count", "self.max__dash__size"],
        &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i)",
            "($i / $i)",
            "($i % $i)",
            "(-$i)",
            "($b ? $i : $i)",
            "size($s)",
            "$S.size()",
            "size($M)",
            "$y.size()",
            "$L.size()",
            "$I[$i]",
            "$O.count",
            "$O.ports[$i]",
            "int($s)",
            "int($d)",
            "int($u)",
            "int($x)",
            "int($T)",
            "$I.sum()",
            "$I.min()",
            "$S.indexOf($s)",
            "$I.lastIndexOf($i)",
            "$s.indexOf($s)",
            "$s.lastIndexOf($s)",
            "$s.indexOf($s, $i)",
            "$s.lastIndexOf($s, $i)",
            "$T.getFullYear()",
            "$T.getDayOfWeek()",
            "$T.getDayOfYear('-08:00')",
            "$T.getHours()",
            "$T.getDate('UTC')",
            "$T.getMonth()",
            "$T.getMilliseconds()",
            "$D.getMinutes()",
            "$D.getMilliseconds()",
            "$A.family()",
            "$C.prefixLength()",
            "sign($Q)",
            "$Q.asInteger()",
            "$Q.compareTo($Q)",
            "$V.compareTo($V)",
            "$V.minor()",
            "$O.?count.orValue($i)",
            "$o.optMap(#s, $i).orValue($i)",
            "$U.getQuery().size()",
            "9223372036854775807",
        ],
    ),
    ('u', &["0u", "7u"], &["uint($i)", "($u + $u)", "($u - $u)", "uint($d)", "uint($s)"]),
    (
        'd',
        &["0.5", "-2.0", "1e6", ".25e-4", "self.ratio"],
        &["double($i)", "($d * $d)", "($d / $d)", "double($s)", "$Q.asApproximateFloat()", "$I.map(#i, $d).sum()"],
    ),
    (
        's',
        &[
            "''",
            "'a'",
            "\"b\"",
            "'a,b'",
            "'12'",
            "' Né '",
            "r'\\d'",
            "'''true'''",
            "'\\u00e9\\x41'",
            "'my-name-'",
            "'uuid'",
            "self.text",
            "self.short",
            "self.mode",
            "self.one.name",
            "self.__namespace__",
            "self.namespace",
            "self.a__dot__b",
            "self.labels.a",
            "self.template.kind",
            "self.template.metadata.name",
        ],
        &[
            "($s + $s)",
            "($b ? $s : $s)",
            "$S[$i]",
            "$M[$s]",
            "$O.name",
            "$O.tags[$i]",
            "$O.notes[$O.name]",
            "$P.inner.text",
            "$s.lowerAscii()",
            "$s.upperAscii()",
            "$s.trim()",
            "$s.substring($i)",
            "$s.substring($i, $i)",
            "$s.charAt($i)",
            "$s.replace($s, $s)",
            "$s.replace($s, $s, $i)",
            "$S.join()",
            "$S.join($s)",
            "$s.find($r)",
            "$S.max()",
            "string($i)",
            "string($d)",
            "string($b)",
            "string($y)",
            "string($D)",
            "string($T)",
            "string($x)",
            "string($A)",
            "string($C)",
            "strings.quote($s)",
            "'%s is %d%%'.format([$s, $i])",
            "'%x %s %b'.format([$s, $I, $b])",
            "$o.orValue($s)",
            "$o.value()",
            "$U.getScheme()",
            "$U.getHost()",
            "$U.getHostname()",
            "$U.getPort()",
            "$U.getEscapedPath()",
            "$U.getQuery()['k'].join('|')",
        ],
    ),
    ('r', &["'^a'", "'[a-z]+'", "r'\\d*'", "'^(a|b),?.*$$'", "'(?i)n.'", "self.short"], &[]),
    ('y', &["b'a'", "b'\\303\\251'", "self.data"], &["bytes($s)", "($y + $y)"]),
    (
        'x',
        &["self.port", "self.share"],
        &["dyn($s)", "dyn($i)", "($x + $x)", "dyn($O).name", "dyn($S)[$i]", "($b ? $x : $s)"],
    ),
    (
        'D',
        &["duration('1h30m')", "duration('-1.5s')", "duration('0')", "self.wait"],
        &["($D + $D)", "($T - $T)", "duration($s)", "[$D, $D].sum()"],
    ),
    (
        'T',
        &["timestamp('2024-02-29T23:59:59.5+02:00')", "timestamp(0)", "self.time", "self.day"],
        &["($T + $D)", "($T - $D)", "timestamp($i)"],
    ),
    (
        'S',
        &["['a', 'b']", "[]", "self.names", "self.set", "self.one.tags"],
        &[
            "[$s, $s]",
            "[$s, ?$o]",
            "($S + $S)",
            "($b ? $S : $S)",
            "$O.tags",
            "$s.split($s)",
            "$s.split($s, 2)",
            "$s.split($s, $i)",
            "$s.findAll($r)",
            "$s.findAll($r, $i)",
            "$S.filter(#s, $b)",
            "$L.map(#O, $s)",
            "$I.map(#i, $b, $s)",
            "$M.map(#s, $s)",
            "$S.transformList(#i, #s, $s)",
            "$M.transformList(#s, #s, $b, $s)",
            "self.grid[$i]",
            "[$o, $o].unwrapOpt()",
            "$O.?tags.orValue([])",
        ],
    ),
    ('I', &["[1, 2, 3]", "self.numbers"], &["[$i]", "($I + $I)", "$O.ports", "$S.map(#s, $i)", "$I.filter(#i, $b)"]),
    ('L', &["self.items"], &["$L.filter(#O, $b)", "[$O, $O]", "($L + $L)"]),
    ('O', &["self.items[0]"], &["$L[$i]", "($b ? $O : $O)", "$L.last().value()"]),
    ('P', &["self.byName['a']", "self.byName.a"], &["self.byName[$s]"]),
    (
        'M',
        &["self.labels", "{'a': 'b'}", "{}"],
        &[
            "{$s: $s}",
            "{?$s: $o}",
            "$O.notes",
            "$M.transformMap(#s, #s, $s)",
            "$M.transformMapEntry(#s, #s, $b, {$s: $s})",
        ],
    ),
    (
        'o',
        &["self.?text", "self.?absent", "self.?one.name", "optional.none()"],
        &[
            "optional.of($s)",
            "optional.ofNonZeroValue($s)",
            "$M[?$s]",
            "$S[?$i]",
            "$O.?name",
            "$o.or($o)",
            "$S.first()",
            "$o.optMap(#s, $s)",
            "$o.optFlatMap(#s, $o)",
            "$O.?tags[$i]",
        ],
    ),
    (
        'w',
        &[
            "'https://example.com:80/a b/?k=1&k=%20+x&j#f'",
            "'/path'",
            "'HTTP://[::1]/%41!'",
            "'mailto:a@b'",
            "'../a'",
            "'http://a:b/'",
            "self.short",
        ],
        &[],
    ),
    ('U', &["url('https://example.com')"], &["url($w)"]),
    (
        'a',
        &[
            "'10.0.0.1'",
            "'127.0.0.1'",
            "'::1'",
            "'fe80::1'",
            "'2001:DB8::0:1'",
            "'::ffff:1.2.3.4'",
            "'01.2.3.4'",
            "'224.0.0.5'",
            "'0.0.0.0'",
            "'ff02::1'",
            "self.short",
        ],
        &[],
    ),
    ('A', &["ip('10.1.2.3')"], &["ip($a)", "$C.ip()"]),
    (
        'c',
        &["'10.0.0.9/8'", "'10.1.0.0/16'", "'::/0'", "'fe80::1/64'", "'10.0.0.0/33'", "'1.0.0.0/08'", "self.short"],
        &[],
    ),
    ('C', &["cidr('10.0.0.0/8')"], &["cidr($c)", "$C.masked()"]),
    (
        'n',
        &[
            "'1'",
            "'1000m'",
            "'1.5Gi'",
            "'2Ki'",
            "'-3e2'",
            "'1.0'",
            "'5K'",
            "'.'",
            "'1e'",
            "'12345678901234567890'",
            "'0.1n'",
            "'8Ei'",
        ],
        &["$s"],
    ),
    ('Q', &["quantity('50k')"], &["quantity($n)", "$Q.add($Q)", "$Q.sub($i)"]),
    (
        'v',
        &["'1.2.3'", "'1.2.3-rc.1'", "'1.2.3-2+b'", "'v1.02'", "'1.0'", "'1.2.3-01'", "'2.0.0-a-b'", "self.short"],
        &[],
    ),
    ('V', &["semver('1.2.3')"], &["semver($v)", "semver($v, true)"]),
    (
        'F',
        &[
            "format.dns1123Label()",
            "format.dns1123SubdomainPrefix()",
            "format.dns1035Label()",
            "format.qualifiedName()",
            "format.labelValue()",
            "format.uri()",
            "format.byte()",
            "format.datetime()",
        ],
        &[],
    ),
];

/// What a mutation puts in a rule.
const SPARE_TOKENS: &str = "( ) [ ] { } , . .? ? : ! - + * == < && in null self oldSelf 1 1u 1.5 'a' '(' '%z' b'a' ' \
    \\ ` // dyn has size int string duration timestamp type list all map exists existsOne filter sort distinct \
    reverse matches format optional value name items absent untyped namespace if metadata labels check \
    9223372036854775808 [] {} net.IP";

pub struct Grammar<'r> {
    pub rng: &'r mut Rng,
    scope: Vec<char>,
}

impl<'r> Grammar<'r> {
    pub fn new(rng: &'r mut Rng) -> Grammar<'r> {
        Grammar { rng, scope: Vec::new() }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    pub fn expression(&mut self, letter: char, depth: u32) -> String {
        let variables: Vec<usize> = (0..self.scope.len()).filter(|slot| self.scope[*slot] == letter).collect();
        let (_, leaves, branches) = FORMS.iter().find(|(known, ..)| *known == letter).unwrap();
        let is_leaf = depth == 0 || branches.is_empty() || !self.scope.is_empty() && letter != 'b' && self.rng.bool();
        if !variables.is_empty() && (is_leaf || letter == 'O') && self.rng.u8(..5) > 0 {
            return format!("v{}", self.pick(&variables));
        }
        let form = self.pick(if is_leaf { leaves } else { branches });
        let (outer, mut text, mut characters) = (self.scope.len(), String::new(), form.chars());
        while let Some(character) = characters.next() {
            match (character, characters.clone().next()) {
                ('$', Some('$')) => text.push('$'),
                ('$', Some(hole)) => {
                    let depth = if hole == 'b' { depth - 1 } else { self.rng.u32(..depth) };
                    text += &self.expression(hole, depth);
                }
                ('#', Some(variable)) if !is_leaf => {
                    text += &format!("v{}", self.scope.len());
                    self.scope.push(variable);
                }
                _ => {
                    text.push(character);
                    continue;
                }
            }
            characters.next();
        }
        self.scope.truncate(outer);
        text
    }

    /// Drops, adds or replaces a word or sign, or puts an expression of any type in place of a word.
    pub fn mutate(&mut self, rule: &str) -> String {
        let characters: Vec<char> = rule.chars().collect();
        let same_word = |left: &char, right: &char| [left, right].iter().all(|it| it.is_alphanumeric() || **it == '_');
        let mut tokens: Vec<String> = characters.chunk_by(same_word).map(String::from_iter).collect();
        let words: Vec<usize> = (0..tokens.len()).filter(|at| tokens[*at].starts_with(char::is_alphanumeric)).collect();
        if words.is_empty() {
            return rule.to_owned();
        }
        let spare = self.pick(&SPARE_TOKENS.split(' ').collect::<Vec<_>>()).to_owned();
        let (anywhere, word) = (self.rng.usize(..tokens.len()), self.pick(&words));
        match self.rng.u8(..6) {
            0 => drop(tokens.remove(anywhere)),
            1 => tokens.insert(anywhere, spare),
            2 => tokens[word] = spare,
            3 => tokens[word] = tokens[self.pick(&words)].clone(),
            _ => {
                let letter = self.pick(FORMS).0;
                let other = self.expression(letter, 1);
                let starts: Vec<usize> = words.into_iter().filter(|at| tokens[*at] == "self").collect();
                match starts.is_empty() {
                    true => tokens[word] = other,
                    false => {
                        let start = self.pick(&starts);
                        tokens.splice(start..(start + 3).min(tokens.len()), [other]);
                    }
                }
            }
        }
        tokens.concat()
    }

    /// The schema of `self`. Each size is bounded, except with the chance `unbounded`.
    pub fn schema(&mut self, unbounded: f32) -> Value {
        let mut sized = |mut schema: Value, keyword: &str| {
            if self.rng.f32() >= unbounded {
                schema[keyword] = self.rng.u32(10..40).into();
            }
            schema
        };
        let mut texts = std::iter::repeat_with(|| sized(json!({"type": "string"}), "maxLength"));
        let [text, short, namespace, dotted, name, tag, note, inner, label, member, cell, one_name, one_tag, listed] =
            std::array::from_fn(|_| texts.next().unwrap());
        let (integer, formatted) = (json!({"type": "integer"}), |format| json!({"type": "string", "format": format}));
        let list = |items: Value| json!({"type": "array", "items": items});
        let map = |values: Value| json!({"type": "object", "additionalProperties": values});
        let object = |properties: Value| json!({"type": "object", "properties": properties});
        let mut item = object(json!({
            "name": name, "count": integer, "tags": sized(list(tag), "maxItems"),
            "ports": sized(list(integer.clone()), "maxItems"), "notes": sized(map(note), "maxProperties"),
        }));
        item["required"] = json!(["name"]);
        let mut items = sized(list(item), "maxItems");
        (items["x-kubernetes-list-type"], items["x-kubernetes-list-map-keys"]) = (json!("map"), json!(["name"]));
        let mut set = sized(list(member), "maxItems");
        set["x-kubernetes-list-type"] = json!("set");
        let row = sized(list(cell), "maxItems");
        object(json!({
            "on": {"type": "boolean"}, "count": integer, "max-size": integer, "ratio": {"type": "number"},
            "text": text, "short": short, "namespace": namespace, "a.b": dotted, "absent": {"type": "string", "maxLength": 5},
            "mode": {"type": "string", "enum": ["a", "a longer one"]}, "data": sized(formatted("byte"), "maxLength"),
            "wait": formatted("duration"), "time": formatted("date-time"), "day": formatted("date"),
            "port": sized(json!({"x-kubernetes-int-or-string": true}), "maxLength"),
            "share": sized(json!({"x-kubernetes-int-or-string": true}), "maxLength"),
            "untyped": {"x-kubernetes-preserve-unknown-fields": true},
            "names": sized(list(listed), "maxItems"), "set": set, "numbers": sized(list(integer.clone()), "maxItems"),
            "grid": sized(list(row), "maxItems"), "items": items, "labels": sized(map(label), "maxProperties"),
            "byName": sized(map(object(json!({"inner": object(json!({"text": inner}))}))), "maxProperties"),
            "one": object(json!({"name": one_name, "count": integer, "tags": sized(list(one_tag), "maxItems")})),
            "template": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
        }))
    }

    /// A value for the schema. Maps have one entry, because the server visits them in no fixed order.
    pub fn data(&mut self) -> Value {
        let mut text = || self.pick(&["a", "b", "", "a,b,a", "Né 1", "12", "10.0.0.1", "1.2.3"]);
        json!({
            "on": true, "count": 2, "max-size": -7, "ratio": 3, "text": text(), "short": text(), "namespace": text(),
            "a.b": text(), "mode": "a", "data": "YQ==", "wait": "90m", "time": "2024-03-01T01:02:03.004-07:00",
            "day": "1969-12-31", "port": 1, "share": text(), "names": [text(), text(), text()], "set": ["b", "a"],
            "numbers": [3, 1, 1], "grid": [[text()], []], "labels": {"a": text()}, "byName": {"a": {"inner": {"text": text()}}},
            "items": [
                {"name": "a", "count": 1, "tags": [text(), text()], "ports": [0, 2], "notes": {"a": text()}},
                {"name": "b", "tags": [], "ports": [1]},
            ],
            "one": {"name": text(), "count": 0, "tags": [text()]},
            "template": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}},
        })
    }
}
