//! The programs that can be proven only to read, with the options and operands under which they do.

use super::expand::Arg;
use super::options::{self, Parsed};
use super::place::Place;
use super::{Doubt, Proof, find, git, listed, scripts, search, shown, unproven, wrappers};

#[derive(Clone, Copy)]
enum Operands {
    Refused,
    Text,
    /// Paths of which only names, sizes and dates are read.
    Names,
    Files,
    Checked(fn(Parsed, &Place) -> Proof),
}

use Operands::{Checked, Files, Names, Refused, Text};

/// Programs, their operands, and their harmless options in the notation of `options`. None follows links in a tree.
#[rustfmt::skip]
const READERS: &[(&str, Operands, &str)] = &[
    ("cat", Files, "-AbeEnstTuv --number --number-nonblank --show-all --show-ends --show-tabs --squeeze-blank"),
    ("head tail", Files, "-#qvz -nc= --lines= --bytes= --quiet --verbose"),
    ("wc", Files, "-clmwL --bytes --chars --lines --words --max-line-length"),
    ("nl", Files, "-p -bnswvi="),
    ("tac rev", Files, ""),
    ("cut", Files, "-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --output-delimiter="),
    ("paste", Files, "-s -d="),
    ("comm", Files, "-123i"),
    ("cmp", Files, "-bls --silent"),
    ("column", Files, "-tx -sc="),
    ("fold", Files, "-bs -w="),
    ("od", Files, "-abcdox -AjNt="),
    ("hexdump", Files, "-Cbcdovx -ns="),
    ("strings", Checked(strings), "-a -n="),
    ("md5sum sha1sum sha256sum sha512sum cksum", Files, "-b --tag"),
    ("shasum", Files, "-b -a="),
    ("file", Files, "-bhiL --brief --mime --mime-type --mime-encoding"),
    ("sort", Files, "-bcdfghiMnrsuVz -kt= --key= --field-separator= --numeric-sort --reverse --unique --version-sort"),
    ("uniq", Checked(one_file), "-cdiu -fs= --count --repeated --unique --ignore-case"),
    ("xxd", Checked(one_file), "-lscg="),
    ("diff", Checked(diff), "-abBciNpqrsuwy -UCW= --brief --unified? --color? --side-by-side --strip-trailing-cr"),
    ("ls", Names, "-1aAbBcCdfFgGhiklmnopqQrRsStuUvxX --all --almost-all --color? --group-directories-first \
        --human-readable --recursive --reverse --sort? --time-style? --full-time --ignore? --classify"),
    ("tree", Names, "-adfhipsugDFCnrtJ -LIP= --dirsfirst --noreport --prune --gitignore --du --charset= \
        --filelimit="),
    ("du", Names, "-abchkmsx -d= --max-depth= --exclude= --apparent-size --summarize --human-readable --total"),
    ("stat", Names, "-fLt -c= --format= --printf="),
    ("realpath readlink", Names, "-efmnq"),
    ("df", Names, "-hikPT"),
    ("basename dirname", Text, "-a -s="),
    ("tr", Text, "-cCds"),
    ("seq", Text, "-w -s="),
    ("sleep true false : exit", Text, ""),
    ("which type", Checked(program_names), "-a"),
    ("command", Checked(describes), "-vV"),
    ("pwd", Refused, "-LP"),
    ("whoami nproc arch hostname", Refused, ""),
    ("id", Refused, "-ugGn"),
    ("uname", Refused, "-amnoprsv"),
    ("date", Checked(date), "-uR --utc --iso-8601?"),
    ("sed", Checked(scripts::sed), "-nErsuz -e= --quiet --silent --regexp-extended --expression="),
    ("awk gawk mawk", Checked(scripts::awk), "-Fv="),
    ("jq", Checked(scripts::jq), "-acCejMnrRsS --raw-output --compact-output --slurp --sort-keys --null-input \
        --raw-input --exit-status --tab --indent= --arg== --argjson=="),
    ("grep egrep fgrep", Checked(search::grep), search::GREP),
    ("rg", Checked(search::ripgrep), search::RIPGREP),
];

/// For these, an option after an operand means the same on every system, or is harmless as an operand.
const MIXES_OPTIONS: &str = "grep egrep fgrep rg jq tree ls sort diff";

/// Programs, how each is asked for its version, and the files by which a project can make it run or fetch another.
const VERSIONS: &[(&str, &str, &str)] = &[
    ("cargo rustc rustfmt", "--version -V", "rust-toolchain rust-toolchain.toml"),
    ("python python3", "--version -V", ".python-version"),
    ("node npm", "--version -v", ".npmrc"),
    ("ruby", "--version -v", ".ruby-version"),
    ("go", "version", "go.mod go.work"),
    ("java javac", "--version -version", ".java-version"),
    ("git gcc g++ cc clang make cmake bash rg jq grep sed curl docker perl", "--version", ""),
];
const VERSION_MANAGERS: &str = ".tool-versions mise.toml .mise.toml";

/// Scripts, and the program that each finds through `PATH`.
const LAUNCHERS: &[(&str, &str)] = &[("egrep", "grep"), ("fgrep", "grep"), ("npm", "node")];

pub fn is_known(program: &str) -> bool {
    program == "find" || READERS.iter().any(|(names, ..)| listed(names, program))
}

pub fn prove(spelled: &str, args: &[Arg], place: &Place) -> Proof {
    let program = wrappers::system_name(spelled);
    let texts: Vec<&str> = args.iter().map(|arg| arg.text.as_str()).collect();
    let version = VERSIONS
        .iter()
        .find(|(names, flags, _)| listed(names, program) && matches!(texts.as_slice(), [flag] if listed(flags, flag)));
    if version.is_none() && !is_known(program) && !listed("git echo printf test [ set export", program) {
        return unproven(program);
    }
    place.is_genuine(spelled)?;
    LAUNCHERS.iter().filter(|(name, _)| *name == program).try_for_each(|(_, other)| place.is_genuine(other))?;
    if let Some((.., selectors)) = version {
        return prints_version(program, selectors, place);
    }
    match (program, texts.as_slice()) {
        ("echo", _) => Ok(()),
        ("printf", [format, ..]) if !args[0].globbed && scripts::is_plain_format(format) => Ok(()),
        ("test", terms) | ("[", [terms @ .., "]"]) if !args.iter().any(|arg| arg.globbed) => test(terms, place),
        ("set", [_, ..]) if texts.iter().all(|text| is_strictness(text)) => Ok(()),
        ("export", [_, ..]) if texts.iter().all(|text| wrappers::is_harmless(text)) => Ok(()),
        ("tree", _) if texts.iter().any(|text| hides_tree_flags(text)) => unproven("tree"),
        // `xxd` takes `-cols` as a long option, and the next word as its value.
        ("xxd", _) if texts.iter().any(|text| text.starts_with('-') && text.len() > 2) => unproven("xxd"),
        ("git", _) => git::prove(args, place),
        ("find", _) => find::prove(args, place),
        _ => by_table(program, args, place),
    }
}

fn by_table(program: &str, args: &[Arg], place: &Place) -> Proof {
    let Some((_, operands, list)) = READERS.iter().find(|(names, ..)| listed(names, program)) else {
        return unproven(program);
    };
    let parsed = options::parse(program, &[list], args, place)?;
    if parsed.mixed && !listed(MIXES_OPTIONS, program) {
        return Err(Doubt::Unproven(format!("{} has an option after an operand.", shown(program))));
    }
    match operands {
        Refused => parsed.operands.first().map_or(Ok(()), |arg| unproven(&format!("{program} {}", arg.text))),
        Text => Ok(()),
        Names => names(&parsed, place),
        Files => files(&parsed, place),
        Checked(check) => check(parsed, place),
    }
}

pub fn names(parsed: &Parsed, place: &Place) -> Proof {
    place.inside(".")?;
    parsed.operands.iter().try_for_each(|arg| place.inside(&arg.text))
}

pub fn files(parsed: &Parsed, place: &Place) -> Proof {
    parsed.operands.iter().try_for_each(|arg| place.readable(&arg.text))
}

/// A second operand would be written.
fn one_file(parsed: Parsed, place: &Place) -> Proof {
    if parsed.operands.len() > 1 || parsed.operands.iter().any(|arg| arg.globbed) {
        return Err(Doubt::Unproven("A second file here would be overwritten.".into()));
    }
    files(&parsed, place)
}

/// `@FILE` supplies more arguments, wherever it stands.
fn strings(parsed: Parsed, place: &Place) -> Proof {
    let mut words = parsed.operands.iter().map(|arg| arg.text.as_str()).chain(parsed.values("-n"));
    if words.any(|word| word.starts_with('@')) { unproven("strings @") } else { files(&parsed, place) }
}

/// In folders, `diff` follows links.
fn diff(parsed: Parsed, place: &Place) -> Proof {
    files(&parsed, place)?;
    let folder = parsed.operands.iter().find(|arg| place.path(&arg.text).is_dir());
    folder.map_or(Ok(()), |arg| unproven(&format!("diff {}", arg.text)))
}

/// Some versions of `tree` take a value from the next word and go on reading flags, as in `-Lo 2 out`.
fn hides_tree_flags(arg: &str) -> bool {
    arg.starts_with('-') && !arg.starts_with("--") && arg.find(['L', 'I', 'P']).is_some_and(|at| at + 1 < arg.len())
}

fn program_names(parsed: Parsed, place: &Place) -> Proof {
    parsed.operands.iter().filter(|arg| arg.text.contains('/')).try_for_each(|arg| place.inside(&arg.text))
}

fn describes(parsed: Parsed, place: &Place) -> Proof {
    if parsed.has("-v -V") { program_names(parsed, place) } else { unproven("command") }
}

/// An operand that is no format sets the clock.
fn date(parsed: Parsed, _: &Place) -> Proof {
    if parsed.operands.iter().all(|arg| arg.text.starts_with('+')) { Ok(()) } else { unproven("date") }
}

/// `-v` is left out: it evaluates an array's subscript, which can run a command.
fn test(terms: &[&str], place: &Place) -> Proof {
    terms.iter().try_for_each(|term| match term.starts_with('-') {
        true if listed("-e -f -d -s -r -w -x -L -h -n -z -a -o -eq -ne -lt -le -gt -ge -nt -ot", term) => Ok(()),
        true => unproven(&format!("test {term}")),
        false => place.inside(term),
    })
}

fn is_strictness(arg: &str) -> bool {
    listed("-e +e -u -x -eu -ex -eux -o -eo -euo -euxo pipefail errexit nounset", arg)
}

fn prints_version(program: &str, selectors: &str, place: &Place) -> Proof {
    let dir = place.dir.canonicalize().unwrap_or_else(|_| place.dir.to_owned());
    let managers = if selectors.is_empty() { "" } else { VERSION_MANAGERS };
    let mut selectors = selectors.split_ascii_whitespace().chain(managers.split_ascii_whitespace());
    let folders: Vec<_> = dir.ancestors().take_while(|folder| place.scope.contains(folder)).collect();
    match selectors.find(|name| folders.iter().any(|folder| folder.join(name).exists())) {
        Some(name) => Err(Doubt::Unproven(format!("The project's {name} decides what {} runs.", shown(program)))),
        None => Ok(()),
    }
}
