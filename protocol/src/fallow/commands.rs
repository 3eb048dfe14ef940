//! The commands and flags that Lens knows. Clients complete from this table, and the daemon runs from it.

pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    /// Fallow's own arguments for it.
    pub words: &'static str,
    /// What has to follow its name, if anything.
    pub target: Option<&'static str>,
    /// Those that only read and report, in groups.
    flags: &'static [&'static str],
    /// A report that has none of these keys is not this command's.
    pub keys: &'static str,
}

/// These take a git ref.
pub const REF_FLAGS: [&str; 3] = ["--base", "--changed-since", "--changed-workspaces"];

const SCOPE: &str = "--changed-since --base --changed-workspaces --workspace --production --no-production --group-by \
    --summary --explain --fail-on-issues --include-entry-exports --threads";
const ALL: &str = "--only --skip --score --dupes-mode --dupes-threshold --dupes-min-tokens --dupes-min-lines";
const DEAD_CODE: &str = "--unused-files --unused-exports --unused-types --unused-deps --unused-enum-members \
    --unused-class-members --unresolved-imports --unlisted-deps --duplicate-exports --circular-deps \
    --boundary-violations --private-type-leaks --stale-suppressions --file --top";
const DUPES: &str = "--mode --min-tokens --min-lines --min-occurrences --threshold --skip-local --cross-language --ignore-imports --top";
const HEALTH: &str = "--score --file-scores --targets --hotspots --complexity --coverage-gaps --ownership --effort \
    --max-cyclomatic --max-cognitive --max-crap --min-score --min-severity --min-commits --since --sort --top --trend";
const AUDIT: &str = "--gate --max-crap";
const LIST: &str = "--entry-points --files --plugins --workspaces";

const fn command(
    name: &'static str,
    words: &'static str,
    flags: &'static [&'static str],
    keys: &'static str,
    about: &'static str,
) -> Command {
    Command { name, about, words, target: None, flags, keys }
}

impl Command {
    const fn of(self, target: &'static str) -> Self {
        Self { target: Some(target), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().find(|command| command.name == name)
    }

    pub fn flags(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.flags.iter().flat_map(|group| group.split_whitespace())
    }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command("all", "", &[SCOPE, ALL], "check dupes health", "Dead code, duplication and health"),
    command("pr", "audit", &[SCOPE, AUDIT], "verdict", "Audit what this branch introduces"),
    command("rerun", "", &[], "", "Repeat the last command"),
    command("audit", "audit", &[SCOPE, AUDIT], "verdict", "Judge the changes since a base"),
    command("check-changed", "", &[SCOPE, ALL], "check dupes health", "Everything, in the files changed since a ref"),
    command("dead-code", "dead-code", &[SCOPE, DEAD_CODE], "total_issues", "Unused files, exports and dependencies"),
    command("dupes", "dupes", &[SCOPE, DUPES], "clone_groups", "Duplicated code"),
    command("health", "health", &[SCOPE, HEALTH], "summary findings", "Complexity, scores and refactoring targets"),
    command("flags", "flags", &[SCOPE, "--top"], "feature_flags", "Feature flags"),
    command("fix-preview", "fix --dry-run", &[SCOPE, "--no-create-config"], "fixes", "Show the automatic fixes"),
    command("fix-apply", "fix --yes", &[SCOPE, "--no-create-config"], "fixes", "Apply the automatic fixes"),
    command("project-info", "list", &[LIST], "files entry_points plugins workspaces", "Files, entry points and plugins"),
    command("list-boundaries", "list --boundaries", &[], "boundaries", "Architecture boundaries"),
    command("explain", "explain", &[], "summary", "Explain a kind of finding").of("ISSUE"),
    command("trace-file", "dead-code --trace-file", &[SCOPE], "is_reachable", "Who uses a file").of("FILE"),
    command("trace-export", "dead-code --trace", &[SCOPE], "file", "Who uses an export").of("FILE:NAME"),
    command("trace-dependency", "dead-code --trace-dependency", &[SCOPE], "package_name", "Who uses a package").of("PACKAGE"),
    command("trace-clone", "dupes --trace", &[SCOPE, DUPES], "clone_groups", "The copies of a piece of code").of("FILE:LINE"),
    command("coverage-analyze", "coverage analyze", &[], "runtime_coverage", "Runtime coverage; needs fallow-cov"),
];
