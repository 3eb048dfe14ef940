//! From picked findings to the draft of a prompt.

use lens_protocol::Finding;

const MAX_FINDINGS: usize = 500;
/// For the details of all the findings together.
const MAX_DETAIL_BYTES: usize = 32 << 10;

pub fn request(findings: &[Finding]) -> String {
    let mut text = "Fix these findings. Paths start from the workspace's root.\n".to_owned();
    let mut room = MAX_DETAIL_BYTES;
    for (finding, number) in findings.iter().take(MAX_FINDINGS).zip(1..) {
        text += &format!("\n{number}. {finding}\n");
        text.extend(finding.action.iter().map(|action| format!("   Suggested: {action}\n")));
        if let Some(detail) = finding.detail.as_ref().filter(|detail| detail.len() <= room) {
            room -= detail.len();
            text.extend(detail.lines().map(|line| format!("   > {line}\n")));
        }
    }
    if findings.len() > MAX_FINDINGS {
        text += &format!("\n{} more were picked, and are left for a later message.\n", findings.len() - MAX_FINDINGS);
    }
    text
}
