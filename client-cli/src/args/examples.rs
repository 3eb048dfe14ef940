//! The examples that end a command's help.

pub const CHAT: &str = "Examples:
  lens                                          open the chat
  lens --prompt \"What does this project do?\"
  lens --edit --prompt \"Fix the typo in README.md\"
  git diff | lens --dev --prompt \"Review this\"";

pub const TASK: &str = "Examples:
  lens task \"Rename parse to parse_duration\"
  lens task --force-all \"Add a licence header to src/main.rs\"";

pub const VERIFY: &str = "Examples:
  lens verify                   the stages that the changed files call for
  lens verify --all
  lens verify --stage go.test
  lens verify --status          does the last result still hold?";

pub const PROVIDER: &str = "Examples:
  lens provider                 choose interactively
  lens provider --provider custom --base-url http://127.0.0.1:8080/v1 --model qwen
  lens provider --switch ollama";

pub const SESSION: &str = "Examples:
  lens session list
  lens session search flaky parser
  lens session watch fix-login --until-idle
  lens session export fix-login --format json";

pub const APPROVE: &str = "Examples:
  lens --detach --session fix --prompt \"Run the tests\"
  lens approve fix
  lens deny fix --reason \"Use make\"";

pub const UNDO: &str = "Examples:
  lens diff                     what the latest session changed
  lens diff --turns
  lens undo
  lens undo --turn 2 --all      with what its commands changed
  lens redo";

pub const WORKTREE: &str = "Examples:
  lens --worktree --sandbox --session tidy --prompt \"Remove the dead code\"
  lens diff --session tidy
  lens verify --session tidy
  lens worktree apply --session tidy";

pub const MEMORY: &str = "Examples:
  lens memory add \"The tests need a running Postgres\"
  lens memory list
  lens memory delete 1";

pub const MCP: &str = "Examples:
  lens mcp add files -- mcp-server-filesystem .
  lens mcp add team https://example.com/mcp --header 'Authorization: Bearer ${TEAM_TOKEN}'
  lens mcp list";
