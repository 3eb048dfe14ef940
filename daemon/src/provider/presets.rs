//! The providers that Lens knows by name.

use crate::config::Api;

pub struct Preset {
    pub name: &'static str,
    pub api: Api,
    pub base_url: Option<&'static str>,
    /// The variable through which the vendor's own tools are sent elsewhere.
    pub url_variable: Option<&'static str>,
    pub key_variable: Option<&'static str>,
    pub default_model: Option<&'static str>,
}

const CUSTOM: Preset = Preset {
    name: "custom",
    api: Api::Chat,
    base_url: None,
    url_variable: None,
    key_variable: None,
    default_model: None,
};

/// With nothing configured, the first whose key is in the environment is used.
pub const PRESETS: &[Preset] = &[
    Preset {
        name: "anthropic",
        api: Api::Anthropic,
        base_url: Some("https://api.anthropic.com/v1"),
        url_variable: Some("ANTHROPIC_BASE_URL"),
        key_variable: Some("ANTHROPIC_API_KEY"),
        default_model: Some("claude-sonnet-5-6"),
    },
    Preset {
        name: "openai",
        api: Api::Responses,
        base_url: Some("https://api.openai.com/v1"),
        url_variable: Some("OPENAI_BASE_URL"),
        key_variable: Some("OPENAI_API_KEY"),
        default_model: Some("gpt-6.2-sol"),
    },
    Preset {
        name: "gemini",
        api: Api::Gemini,
        base_url: Some("https://generativelanguage.googleapis.com/v1beta"),
        url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
        key_variable: Some("GEMINI_API_KEY"),
        default_model: Some("gemini-4-hydrogen"),
    },
    Preset {
        name: "ollama",
        api: Api::Ollama,
        base_url: Some("http://127.0.0.1:11434"),
        url_variable: Some("OLLAMA_HOST"),
        ..CUSTOM
    },
    Preset {
        name: "groq",
        base_url: Some("https://api.groq.com/openai/v1"),
        key_variable: Some("GROQ_API_KEY"),
        default_model: Some("openai/gpt-oss-120b"),
        ..CUSTOM
    },
    Preset {
        name: "openrouter",
        base_url: Some("https://openrouter.ai/api/v1"),
        key_variable: Some("OPENROUTER_API_KEY"),
        default_model: Some("openrouter/auto"),
        ..CUSTOM
    },
    CUSTOM,
];

pub fn canonical_name(name: &str) -> &str {
    if name == "google" { "gemini" } else { name }
}

/// Any other name is a custom provider's.
pub fn preset(name: &str) -> &'static Preset {
    PRESETS.iter().find(|preset| preset.name == canonical_name(name)).unwrap_or(&CUSTOM)
}

pub fn presets() -> Vec<lens_protocol::Preset> {
    let owned = |text: Option<&str>| text.map(str::to_owned);
    let describe = |preset: &Preset| lens_protocol::Preset {
        name: preset.name.to_owned(),
        base_url: owned(preset.base_url),
        key_variable: owned(preset.key_variable),
        default_model: owned(preset.default_model),
    };
    PRESETS.iter().map(describe).collect()
}
