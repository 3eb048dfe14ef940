//! Giving up rights for good: capabilities, Landlock and seccomp.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use rustix::process::DumpableBehavior;
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::super::layout::Layout;
use super::mounts::TEMP_FOLDERS;

const DENIED_CALLS: &[libc::c_long] = &[
    // They would change the mounts, or go around them.
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    libc::SYS_setns,
    // The kernel's keyrings hold the user's keys.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    // A ring makes sockets out of this filter's sight.
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
];

/// Those that the network namespace holds in. Others, such as vsock, lead out of it.
const SOCKET_FAMILIES: [i32; 4] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];

pub fn this_process(layout: &Layout) -> Result<()> {
    rustix::thread::set_no_new_privs(true)?;
    drop_capabilities().context("Cannot drop capabilities")?;
    // So that its commands can neither trace the keeper nor use its descriptors.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    apply_landlock(layout)?;
    apply_seccomp().context("Cannot install a seccomp filter")
}

/// Root still works on files that are another user's, as in a container with a mounted checkout.
fn drop_capabilities() -> rustix::io::Result<()> {
    let over_files = CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER | CapabilitySet::CHOWN;
    let is_root = rustix::process::geteuid().is_root();
    let kept =
        if is_root { over_files & rustix::thread::capabilities(None)?.permitted } else { CapabilitySet::empty() };
    // With no new privileges, `exec` cannot give root the others back.
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    rustix::thread::set_capabilities(None, sets)
}

/// A second wall behind the read-only mounts, which also stops writes to pipes and connections to sockets.
fn apply_landlock(layout: &Layout) -> Result<()> {
    let writes = AccessFs::from_write(ABI::V3) | AccessFs::ResolveUnix;
    let ruleset = Ruleset::default().handle_access(writes)?.create()?;
    let ruleset = ruleset
        .add_rules(path_beneath_rules(&layout.writable, writes))?
        .add_rules(path_beneath_rules(TEMP_FOLDERS, writes))?
        .add_rules(path_beneath_rules(["/dev"], AccessFs::WriteFile | AccessFs::Truncate))?
        .add_rules(path_beneath_rules(&layout.shown, AccessFs::ResolveUnix))?;
    // Under ABI 1, any ruleset forbids moving a file to another folder, which compilers and package managers
    // do all the time. There, the mounts alone hold writes in.
    let knows = |right| Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok();
    if knows(AccessFs::WriteFile) && !knows(AccessFs::Refer) {
        return Ok(());
    }
    let enforced = ruleset.restrict_self()?.ruleset != RulesetStatus::NotEnforced;
    ensure!(
        enforced,
        "The kernel has no Landlock, which needs Linux 5.13 and `landlock` in its list of security modules"
    );
    Ok(())
}

fn apply_seccomp() -> Result<()> {
    let differs = |family| SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64);
    let other_family = SeccompRule::new(SOCKET_FAMILIES.map(differs).into_iter().collect::<Result<_, _>>()?)?;
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> = DENIED_CALLS.iter().map(|&call| (call, Vec::new())).collect();
    rules.insert(libc::SYS_socket, vec![other_family]);
    if cfg!(target_arch = "x86_64") {
        // The x32 ABI has the same calls again, under other numbers.
        const X32: i64 = 0x4000_0000;
        rules.extend(rules.clone().into_iter().map(|(call, rule)| (call | X32, rule)));
    }
    let (denied, arch) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
    let program: BpfProgram = SeccompFilter::new(rules, SeccompAction::Allow, denied, arch)?.try_into()?;
    Ok(seccompiler::apply_filter(&program)?)
}
