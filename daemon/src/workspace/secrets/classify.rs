//! Which files and values are secrets.

use std::path::Path;

use serde_json::Value;

use crate::config::without_bom;

/// Below the user's home: where other programs keep their keys.
pub const KEY_FOLDERS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".config/gcloud",
    ".config/gh",
    ".password-store",
    ".local/share/keyrings",
    "Library/Keychains",
];

const SECRET_NAMES: &[&str] = &[
    ".env",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".dev.vars",
    "credentials",
    "credentials.json",
    "credentials.toml",
    "secrets.json",
    "secrets.yaml",
    "secrets.yml",
    "secrets.toml",
];
const SECRET_ENDINGS: &[&str] = &[".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk"];
const PRIVATE_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const HARMLESS_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist", ".defaults", ".pub", ".md"];

const SECRET_WORDS: &[&str] = &[
    "KEY",
    "TOKEN",
    "SECRET",
    "PASS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PWD",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTH",
    "AUTHORIZATION",
    "PAT",
    "SALT",
    "COOKIE",
];
const PLACEHOLDERS: &[&str] = &["your", "example", "change", "placeholder", "xxx"];
const MIN_LENGTH: usize = 8;

pub fn is_secret_file(path: &Path) -> bool {
    // A Python environment is often a folder named `.env`.
    is_secret_name(path) && !path.is_dir()
}

pub fn is_secret_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let by_name = SECRET_NAMES.contains(&name.as_str())
        || name.starts_with(".env.")
        || ends_with_any(SECRET_ENDINGS)
        || PRIVATE_KEYS.iter().any(|key| name.starts_with(key));
    by_name && !ends_with_any(HARMLESS_ENDINGS)
}

/// Short values, words, numbers and paths all turn up in ordinary text, which must never be altered.
pub fn is_maskable(value: &str) -> bool {
    let is_word = |word: &str| {
        let rest = word.get(1..).unwrap_or_default();
        word.chars().all(char::is_alphabetic) && (rest == rest.to_lowercase() || rest == rest.to_uppercase())
    };
    let separators = [' ', '-', '_', '.'];
    let is_placeholder = PLACEHOLDERS.iter().any(|word| value.to_lowercase().contains(word));
    // Two words make a name, such as `user-sessions`. More make a passphrase.
    let is_name =
        value.split(separators).count() == 2 && value.split(separators).all(|word| (3..12).contains(&word.len()));
    let is_plain = is_placeholder || is_name || value.len() < if value.contains(separators) { 12 } else { 20 };
    let is_phrase = is_plain && value.split(separators).all(is_word);
    let is_number = value.chars().all(|c| c.is_ascii_digit() || c == '.') && value.len() < 16;
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !looks_random(value);
    let is_reference = value.starts_with("${") || value.starts_with("$(") || value.starts_with('<');
    value.len() >= MIN_LENGTH && !(is_phrase || is_number || is_path || is_reference)
}

/// Whether some stretch of it is long and mixes digits with letters, as generated keys do.
fn looks_random(value: &str) -> bool {
    let mixed = |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    let is_file = value.starts_with('/') && Path::new(value).exists();
    !is_file && value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 16 && mixed(run))
}

fn is_secret_variable(name: &str) -> bool {
    let name = name.to_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let names_something_else = ["FILE", "PATH", "DIR", "URL", "URI", "NAME", "SOCK", "USER", "TYPE", "DOMAIN", "HOST"];
    let joined = |word: &&str| {
        ["APIKEY", "ACCESSKEY", "PRIVATEKEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|end| word.ends_with(end))
    };
    name != "PWD"
        && !name.starts_with("GIT_CONFIG_KEY")
        && !words.last().is_some_and(|last| names_something_else.contains(last))
        && words.iter().any(|word| SECRET_WORDS.contains(word) || joined(word))
}

/// The secrets in a variable, by its name, and any password in a URL whatever its name.
pub fn secrets_in_variable(name: &str, value: &str) -> Vec<(String, String)> {
    let password = value.split_once("://").and_then(|(_, rest)| Some(rest.rsplit_once('@')?.0.split_once(':')?.1));
    // Line by line, since a tool may show a key of many lines in part, or with line numbers.
    let whole = value.lines().filter(|line| is_secret_variable(name) && !line.starts_with("-----"));
    let found = whole.chain(password).map(str::trim).filter(|value| is_maskable(value));
    found.map(|value| (name.to_owned(), value.to_owned())).collect()
}

/// The secrets in a file of them: dotenv, INI, YAML, TOML, JSON or a private key.
pub fn secrets_in_file(text: &str) -> Vec<(String, String)> {
    let text = without_bom(text);
    let mut pairs: Vec<(String, String)> = Vec::new();
    match serde_json::from_str::<Value>(text) {
        Ok(json) => json_pairs("", &json, &mut pairs),
        Err(_) => pairs.extend(text.lines().filter_map(assignment)),
    }
    let mut found = Vec::new();
    for (name, value) in pairs {
        found.extend(secrets_in_variable(&name, &value));
        if looks_random(&value) && is_maskable(&value) && !value.contains('\n') {
            found.push((name, value));
        }
    }
    let key_lines = text.split("PRIVATE KEY").skip(1).step_by(2).flat_map(|body| body.split(['\n', '\\']));
    let key_lines = key_lines.map(str::trim).filter(|line| line.len() >= 20 && !line.contains([' ', '-']));
    found.extend(key_lines.map(|line| ("PRIVATE_KEY".to_owned(), line.to_owned())));
    found
}

fn json_pairs(name: &str, value: &Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => pairs.push((name.to_owned(), text.clone())),
        Value::Array(items) => items.iter().for_each(|item| json_pairs(name, item, pairs)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| json_pairs(name, field, pairs)),
        _ => {}
    }
}

/// A name and its value as it is spelled in the file. One that is commented out is as secret as any.
fn assignment(line: &str) -> Option<(String, String)> {
    let netrc = || line.split_once("password ").map(|(_, value)| ("password", value));
    let (name, value) = line.split_once('=').or_else(|| line.split_once(": ")).or_else(netrc)?;
    let name = name.trim().rsplit([' ', '#', ':', '/']).next()?;
    let value = value.trim();
    let value = match value.chars().next()? {
        quote @ ('"' | '\'' | '`') => value[1..].rsplit_once(quote).map_or(&value[1..], |(inside, _)| inside),
        _ => value.split(" #").next()?.trim_end(),
    };
    (name.len() <= 60).then(|| (name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_secrets_are_found_in_a_dotenv_file() {
        let file = "\u{feff}API_KEY=sk-live-4f9a8b7c\r\nexport DB_PASSWORD='p@ss w0rd!x' # prod\r\nPORT=3000\n\
            NODE_ENV=development\nJWT_SECRET=changeme\nKEY_FILE=/etc/ssl/a1.pem\nMODEL=gpt-4.1-mini\n\
            DATABASE_URL=postgres://app:hunter2hunter2@localhost/app\n# OLD_TOKEN=\"ghp_0123456789\"\n\
            HOOK=https://hooks.example.com/T0a1B2c3D4e5F6g7H8i9\nSITE=http://localhost:3000/app\nTOKEN_TTL=86400000\n";
        let values: Vec<String> = secrets_in_file(file).into_iter().map(|(_, value)| value).collect();
        let hook = "https://hooks.example.com/T0a1B2c3D4e5F6g7H8i9";
        assert_eq!(values, ["sk-live-4f9a8b7c", "p@ss w0rd!x", "hunter2hunter2", "ghp_0123456789", hook]);
    }

    #[test]
    fn files_are_known_by_name() {
        for name in [".env", ".env.local", "prod.env", "id_ed25519", "tls.KEY", ".npmrc"] {
            assert!(is_secret_file(Path::new(name)), "{name}");
        }
        for name in [".env.example", "id_rsa.pub", "env.rs", "keys.rs", "secrets.rs", "environment.md"] {
            assert!(!is_secret_file(Path::new(name)), "{name}");
        }
    }
}
