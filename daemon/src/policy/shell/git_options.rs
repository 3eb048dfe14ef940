//! The subcommands of git that can only read, with their harmless options in the notation of `options`.

const DIFF: &str = "-psbwzRW -UMC? -SG= --patch --no-patch --stat? --shortstat --numstat --dirstat? --summary --raw \
    --compact-summary --name-only --name-status --check --cached --staged --merge-base --color? --no-color --unified? \
    --word-diff? --color-words? --diff-filter? --find-renames? --no-renames --ignore-all-space --ignore-space-change \
    --ignore-blank-lines --function-context --no-ext-diff --no-textconv --exit-code --quiet --relative? --minimal \
    --patience --histogram";

const HISTORY: &str = "-#iEF -n= --oneline --graph --all --decorate? --no-decorate --pretty? --format? --date? \
    --abbrev-commit --abbrev? --max-count= --skip= --since= --until= --after= --before= --author= --committer= \
    --grep= --invert-grep --all-match --regexp-ignore-case --merges --no-merges --first-parent --reverse --follow \
    --branches? --tags? --remotes? --left-right --cherry-pick --topo-order --date-order --full-history --parents \
    --ancestry-path --count --not --relative-date --no-walk";

const REFS: &str = "--list --contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format= --color? \
    --no-color";

/// Options with which a diff shows no content, unless one of `SHOWS_CONTENT` is there too.
pub const HIDES_CONTENT: &str = "-s --no-patch --stat --shortstat --numstat --name-only --name-status --raw";
pub const SHOWS_CONTENT: &str = "-p -U -W -S -G --patch --unified --word-diff --color-words --check";

#[rustfmt::skip]
pub const SUBCOMMANDS: &[(&str, &[&str])] = &[
    ("status", &["-sbz -u? --short --branch --porcelain? --long --untracked-files? --ignored? --show-stash"]),
    ("diff", &[DIFF]),
    ("log", &[DIFF, HISTORY]),
    ("show", &[DIFF, HISTORY]),
    ("rev-list", &[HISTORY]),
    ("reflog", &[HISTORY]),
    ("reflog show", &[HISTORY]),
    ("stash list", &[HISTORY]),
    ("stash show", &[DIFF]),
    ("shortlog", &["-#sne --summary --numbered --email --all --no-merges --since= --until="]),
    ("blame", &["-belstwp -MC? -L= --porcelain --line-porcelain --date="]),
    ("grep", &["-#cEFhHiIlLnoPqvwW -ABCe= --cached --line-number --ignore-case --count --name-only --heading --break"]),
    ("branch", &["-alrv --all --remotes --verbose --show-current", REFS]),
    ("tag", &["-l -n?", REFS]),
    ("for-each-ref", &["--count=", REFS]),
    ("show-ref", &["--heads --tags --verify --quiet"]),
    ("describe", &["--tags --always --long --all --abbrev? --exact-match --match="]),
    ("merge-base", &["--all --is-ancestor --fork-point"]),
    ("rev-parse", &["-q --abbrev-ref? --short? --verify --quiet --show-toplevel --show-prefix --git-dir \
        --git-common-dir --is-inside-work-tree --symbolic-full-name"]),
    ("ls-files", &["-cdmostuz --cached --deleted --modified --others --ignored --stage --exclude-standard \
        --directory --error-unmatch --full-name --eol"]),
    ("ls-tree", &["-dlrtz --name-only --long --full-tree"]),
    ("cat-file", &["-epst"]),
    ("check-ignore", &["-nqv --verbose"]),
    ("remote", &["-v --verbose"]),
    ("remote get-url", &["--push --all"]),
    ("worktree list", &["--porcelain"]),
    ("config", &["--get --local"]),
];

/// Settings that hold no credentials.
pub const PUBLIC_SETTINGS: &str = "user.name user.email remote.origin.url core.autocrlf core.hooksPath \
    init.defaultBranch";
