use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::*;

fn clone(url: &str) -> Reply {
    Reply::call("clone", json!({ "url": url }))
}

/// A repository of two commits, served by real git at `/repo`, as plain files at `/plain`, and moved from `/old`.
fn served() -> (Rig, Site) {
    let origin = Rig::new();
    origin.commit_all();
    origin.write("README", "hello\n");
    origin.write(".gitattributes", "* filter=mark\n");
    std::os::unix::fs::symlink("../../outside", origin.repo.join("link")).unwrap();
    origin.commit_all();
    origin.git(&["update-server-info"]);
    let repo = origin.repo.clone();
    let site = Site::start(move |request| {
        let upload_pack = |flags: &[&str]| {
            let mut git = Command::new("git");
            git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(&repo);
            let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            git.stdin.take().unwrap().write_all(&request.body).unwrap();
            git.wait_with_output().unwrap().stdout
        };
        let path = request.path.trim_start_matches("http://a.test").split('?').next().unwrap();
        match path {
            "/old/info/refs" => Page::redirect("/repo/info/refs?service=git-upload-pack"),
            "/away/info/refs" => Page::redirect("http://b.test/repo/info/refs"),
            "/repo/info/refs" | "/late/info/refs" => Page::of(
                "application/x-git-upload-pack-advertisement",
                [b"001e# service=git-upload-pack\n0000".to_vec(), upload_pack(&["--advertise-refs"])].concat(),
            ),
            "/repo/git-upload-pack" => Page::of("application/x-git-upload-pack-result", upload_pack(&[])),
            "/late/git-upload-pack" => Page::redirect("/repo/git-upload-pack").status(307),
            _ => std::fs::read(repo.join(".git").join(path.trim_start_matches("/plain/")))
                .map_or_else(|_| Page::text("").status(404), Page::text),
        }
    });
    (origin, site)
}

#[track_caller]
fn folder_in(result: &str) -> PathBuf {
    result.strip_prefix("Cloned into ").unwrap_or_else(|| panic!("{result}")).into()
}

#[test]
fn a_clone_is_shallow_readable_and_made_once() {
    let (rig, (_origin, site)) = (Rig::new(), served());
    let results =
        site.proxy(&rig, "http://a.test/old", ["http://a.test/old", "http://a.test/old.git"].map(clone)).ok().results();
    let folder = folder_in(&results[0]);
    assert!(folder.starts_with(&rig.lens_home) && !folder.join("link").is_symlink());
    assert_has(&results[1], "cloned earlier");
    assert_eq!(rig.git(&["-C", folder.to_str().unwrap(), "rev-list", "--count", "HEAD"]), "1\n");
    let read = Reply::read(folder.join("README").to_str().unwrap());
    assert_eq!(rig.calls(&["--plan", "--session", "s"], [read]).ok().results(), ["hello\n"]);
}

#[test]
fn the_users_git_settings_play_no_part() {
    let (rig, (_origin, site)) = (Rig::new(), served());
    let marker = rig.root.join("marker");
    rig.git(&["config", "--global", "filter.mark.smudge", &format!("touch {}; cat", marker.display())]);
    let urls = [site.url("/repo").replace("127.0.0.1", "localhost"), site.url("/plain")];
    rig.mock.script([clone(&urls[0]), clone(&urls[1]), Reply::text("done")]);
    let mut command = rig.command(&["--dev", "--force-all", "--prompt", "go"]);
    command.env("GIT_DIR", rig.repo.join(".git")).env("GIT_INDEX_FILE", &marker).env("GIT_WORK_TREE", &rig.repo);
    for result in Spawned::new(&mut command).wait().ok().results() {
        assert_eq!(rig.read(folder_in(&result).join("README")), "hello\n");
    }
    assert!(!marker.exists() && !rig.exists("README"));
}

#[test]
fn only_http_urls_are_taken() {
    let rig = Rig::new();
    let local = rig.repo.to_str().unwrap();
    let urls = ["--upload-pack=touch M", "ext::touch M", local, &format!("file://{local}"), "git@localhost:repo"];
    for result in rig.calls(ALL, urls.map(clone)).ok().results() {
        assert_has(result, "is not a URL that starts with http");
    }
    assert!(!rig.exists("M"));
}

#[test]
fn a_clone_is_gated_and_git_follows_no_redirect() {
    let (rig, (_origin, site)) = (Rig::new(), served());
    rig.configure(|config| config["permissions"] = json!({ "deny": ["host:b.test"] }));
    let given = ["http://a.test/away", "http://a.test/late", "http://a.test/none", &site.url("/repo")];
    let calls = given.into_iter().chain(["http://a.test/repo"]).map(clone);
    let results = site.proxy(&rig, &given.join(" "), calls).exited(2).results();
    let causes = ["forbids it", "307", "no public git repository", "private network", "composed this URL"];
    results.iter().zip(causes).for_each(|(result, cause)| assert_has(result, cause));
    assert_lacks(site.paths().join(" "), "/repo");
}
