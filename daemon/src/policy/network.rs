//! Classing hosts and addresses.

use std::net::{IpAddr, Ipv4Addr};

use reqwest::Url;

/// Sites whose logs no stranger can read, so that a URL cannot carry data to one. Hence these very hosts,
/// and none that serves its users' own pages or statistics.
const DOCUMENTATION: &[&str] = &[
    "docs.rs",
    "doc.rust-lang.org",
    "docs.python.org",
    "peps.python.org",
    "developer.mozilla.org",
    "nodejs.org",
    "www.typescriptlang.org",
    "react.dev",
    "go.dev",
    "docs.oracle.com",
    "learn.microsoft.com",
    "en.cppreference.com",
    "git-scm.com",
    "man7.org",
    "www.postgresql.org",
    "sqlite.org",
    "www.sqlite.org",
    "docs.docker.com",
    "kubernetes.io",
    "docs.github.com",
    "docs.npmjs.com",
    "www.rfc-editor.org",
];

pub fn is_documentation(url: &Url) -> bool {
    url.scheme() == "https" && url.port().is_none() && url.host_str().is_some_and(|host| DOCUMENTATION.contains(&host))
}

/// `host:example.com` covers that host and those below it.
pub fn rule_covers(rule: &str, url: &Url) -> bool {
    let (Some(ruled), Some(host)) = (rule.strip_prefix("host:"), url.host_str()) else { return false };
    let rest = host.trim_end_matches('.').strip_suffix(&ruled.to_lowercase());
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether a name can only mean a host on a local network. It is all there is to go by behind a proxy.
pub fn is_private_name(name: &str) -> bool {
    const LOCAL_ENDINGS: &[&str] = &["localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"];
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, ending)| LOCAL_ENDINGS.contains(&ending))
}

/// Whether an address is anything but a host on the public internet.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let [first, second, third, _] = v4.octets();
            v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || matches!(
                    (first, second, third),
                    (0 | 224.., ..) | (100, 64..128, _) | (198, 18..20, _) | (192, 0, 0)
                )
        }
        IpAddr::V6(v6) => {
            let embedded =
                |high: u16, low: u16| is_private(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
            match v6.segments() {
                // NAT64 and 6to4 carry an IPv4 address.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
                [0x2001, 0, ..] => true,
                [first, ..] => !(0x2000..0x4000).contains(&first),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_classed() {
        let private = "127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 \
            198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
        let public = "1.2.3.4 172.32.0.1 100.128.0.1 198.20.0.1 2600::1 ::ffff:1.2.3.4 64:ff9b::102:304";
        for (addresses, expected) in [(private, true), (public, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn names_are_classed() {
        for name in ["wiki", "wiki.", "a.localhost", "printer.local", "db.internal.", "nas.home.arpa"] {
            assert!(is_private_name(name), "{name}");
        }
        assert!(!is_private_name("example.com") && !is_private_name("local.example.com."));
    }

    #[test]
    fn a_host_rule_covers_whole_labels_only() {
        let covers = |url: &str| rule_covers("host:Example.com", &url.parse().unwrap());
        assert!(covers("https://example.com/a") && covers("http://a.EXAMPLE.com./"));
        assert!(
            !covers("https://notexample.com")
                && !covers("https://example.com.test")
                && !covers("https://example.com@a.test")
        );
    }
}
