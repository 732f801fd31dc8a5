//! How controller-gen inflects English, mistakes included.

/// What to cut from the end, what to add, and the words or endings that change so.
pub type Changes = &'static [(&'static str, &'static str, &'static str)];

/// Whole words in any case, and endings too.
#[rustfmt::skip]
pub const NOUNS: Changes = &[
    ("", "", "adieux aircraft alumnae alumni bacilli beef bison bureaus cacti children cocci corpora deer \
        differentiae equipment fabliaux feet fish foci geese genera graffiti information larvae \
        lexica loci men mice minutiae money moose noumena nuclei people phenomena police postcavae \
        praecavae radii rice salmon sheep shrimp swine syllabi taxa teeth trout tuna uvae vertebrae \
        vitae you"),
    ("", "e", "alumna differentia larva minutia postcava praecava uva vertebra vita"),
    ("", "es", "buffalo potato tomato topaz"),
    ("", "ren", "child"),
    ("", "s", "agenda bureau curriculum dwarf formula human pretorium quota stadium vedalia"),
    ("", "x", "adieu fabliau"),
    ("an", "en", "man"),
    ("ex", "ices", "apex codex index latex vertex vortex"),
    ("f", "ves", "thief"),
    ("is", "es", "basis crisis ellipsis genesis oasis testis thesis"),
    ("on", "a", "criterion ganglion lexicon mitochondrion noumenon phenomenon taxon"),
    ("oose", "eese", "goose"),
    ("oot", "eet", "foot"),
    ("ooth", "eeth", "tooth"),
    ("opus", "upuses", "octopus"),
    ("ouse", "ice", "mouse"),
    ("rson", "ople", "person"),
    ("us", "era", "genus"),
    ("us", "i", "alumnus bacillus cactus coccus focus locus nucleus radius syllabus"),
    ("us", "ora", "corpus"),
    ("x", "ces", "appendix helix radix"),
];

/// Whole words only.
#[rustfmt::skip]
pub const WORDS: Changes = &[
    ("", "", "abuses aches adieus agendas aliases alumnuses apexes apices appendices appendixes aquaria \
        aquariums auditoria auditoriums axes bases beefs blues buffaloes buffalos bureaux cactuses \
        causes chassis chives clauses codexes codices cookies corpuses crises criteria cruses \
        curricula curriculums dice dwarfs dwarves excuses fishes focuses formulae formulas fuses \
        ganglia ganglions geneses helices helixes hives hoofs hooves houses humans indexes indices \
        jeans latexes latices lexicons lice locuses media misuses mitochondria mitochondrions moves \
        movies muses news nucleuses oases octopi octupuses oxen pauses potatoes pretoriums quotas \
        radices radiuses radixes salmons series shoes shrimps species stadia stadiums swines \
        symposia symposiums testes theses thieves toes tomatoes topazes trouts tunas uses vedalias \
        vertexes vertices vortexes vortices women"),
    ("", "en", "ox"),
    ("", "es", "alias"),
    ("an", "en", "woman"),
    ("e", "ce", "die"),
    ("is", "es", "axis"),
    ("ouse", "ice", "louse"),
    ("um", "a", "aquarium auditorium medium symposium"),
];

/// The longest that fits decides. Case counts.
#[rustfmt::skip]
pub const ENDINGS: Changes = &[
    ("", "", "anta ata bra bulae cra cta da ea eaux ela enta erna eta gna hedra ia ila ima ita lla oa ola \
        ota ova sera straca tera tra ula uta yla"),
    ("", "e", "bula"),
    ("", "es", "S ch o sh ss tz us x zz"),
    ("", "s", "ano ay ey io lo oo oy seum to uy"),
    ("", "x", "eau"),
    ("", "zes", "ez iz"),
    ("dula", "bulae", "dula"),
    ("f", "ves", "eaf lf oaf rf"),
    ("fe", "ves", "fe"),
    ("is", "es", "gnosis iasis kinesis mesis opsis resis ysis"),
    ("lula", "bulae", "lula"),
    ("nula", "bulae", "nula"),
    ("on", "a", "hedron"),
    ("um", "a", "antum atum brum crum ctum dum elum entum ernum etum eum gnum ilum imum itum ium llum olum \
        otum oum ovum serum stracum terum trum ulum utum ylum"),
    ("vula", "bulae", "vula"),
    ("x", "ces", "trix"),
    ("y", "ies", "quy y"),
];

/// Whole words, before `RevisedPlurals`.
#[rustfmt::skip]
pub const OLD_WORDS: Changes = &[
    ("", "", "aircraft alumnae antitheses bison châteaux corpora deer dice equipment feet fish fungi \
        genera graffiti grouse hypotheses information loci minutiae money moose nuclei octopi \
        offspring opera oxen parentheses phenomena rice salmon sheep shrimp swine syllabi teeth \
        theses trout tuna vertebrae vitae"),
    ("", "e", "alumna minutia vertebra vita"),
    ("", "en", "ox"),
    ("", "es", "alias apex bus caucus circus plus prometheus radius sex"),
    ("", "s", "concerto foo formula halo human libretto photo quota symposium synapse vedalia"),
    ("", "x", "château"),
    ("", "zes", "fez quiz"),
    ("e", "ce", "die"),
    ("ex", "ices", "codex"),
    ("f", "ves", "hoof thief"),
    ("is", "es", "analysis antithesis axis basis diagnosis ellipsis hypothesis oasis parenthesis prognosis \
        synopsis thesis"),
    ("o", "i", "graffito"),
    ("on", "a", "phenomenon"),
    ("oot", "eet", "foot"),
    ("ooth", "eeth", "tooth"),
    ("us", "era", "genus opus"),
    ("us", "i", "bacillus fungus locus nucleus octopus stimulus syllabus"),
    ("us", "ora", "corpus"),
    ("x", "ces", "appendix matrix vertix"),
];

/// Endings before `RevisedPlurals`, in any case.
#[rustfmt::skip]
pub const OLD_ENDINGS: Changes = &[
    ("", "", "acti children eese foci ia iri li lice men mice mni odice ova people phyla randa ta ulae vae \
        you"),
    ("", "e", "ula va"),
    ("", "es", "campus ch o sh ss tus tz x zz"),
    ("", "ren", "child"),
    ("", "s", "dium hello iano io"),
    ("an", "en", "man"),
    ("es", "is", "eses"),
    ("eus", "i", "leus"),
    ("ex", "ice", "odex"),
    ("ex", "ices", "ex"),
    ("f", "ves", "lf oaf rf"),
    ("fe", "ves", "afe bfe cfe dfe efe gfe hfe ife jfe kfe mfe nfe ofe pfe qfe rfe sfe tfe ufe vfe wfe xfe yfe \
        zfe"),
    ("i", "us", "oci"),
    ("is", "es", "isis stis"),
    ("oose", "eese", "oose"),
    ("ouse", "ice", "louse mouse"),
    ("rson", "ople", "person"),
    ("um", "a", "adium ium ovum phylum randum tum"),
    ("us", "i", "actus focus irus mnus"),
    ("y", "ies", "by cy dy fy gy hy jy ky ly my ny py quy qy ry sy ty vy wy xy zy"),
];

/// The words that `MendedPlurals` added to the old ones.
pub const MENDED_WORDS: Changes = &[("on", "a", "criterion"), ("um", "a", "medium")];

/// The endings that `MendedPlurals` added to the old ones.
pub const MENDED_ENDINGS: Changes = &[("", "", "genera"), ("us", "era", "genus")];

/// The endings that `MendedPlurals` took away.
pub const UNMENDED_ENDINGS: Changes = &[("e", "is", "pse"), ("era", "us", "genera"), ("on", "a", "rion")];

/// Before `RegularFeet`: Boot gives beet, and Fleet stays.
pub const OLDEST_ENDINGS: Changes = &[("", "", "eet"), ("oot", "eet", "oot")];

/// Each is a word of its own in a run of capitals.
pub const ACRONYMS: &str = "ACK ACL ADSL AES ANSI API ARP ATM BGP BSS CCITT CHAP CIDR CIR CLI CMOS CPE CPU CRC CRT CSMA DCE \
    DEC DES DHCP DMI DNS DRAM DSL DSLAM DTE EHA EIA EIGRP EOF ESS FCC FCS FDDI FTP GBIC GEPOF HDLC \
    HTML HTTP HTTPS IANA ICMP ID IDF IDS IEEE IETF IMAP IP IPS ISDN ISP JSON JWT LACP LAN LAPB LAPF \
    LLC MAC MC MDF MIB MPLS MTU NAC NAT NBMA NIC NRZ NRZI NVRAM OK OSI OSPF OUI PAP PAT PC PCM PDU \
    PIM POP3 POTS PPP PPTP PTT PVST RAM RARP RCP RFC RIP RLL ROM RSTP RTP SDLC SFD SFP SLARP SLIP \
    SMTP SNA SNAP SNMP SOF SQL SRAM SSH SSID STP SYN TDM TFTP TIA TOFU UDP URI URL USB UTF8 UTP UUID \
    VC VLAN VLSM VPN W3C WAN WEP WPA WWW";
