//! What a released version stored opens whole. Each folder of `tests/homes` holds a home and the workspace that it was for.

use super::*;

/// Puts them in the rig's places. It uses that version's own schema, before Lens has seen the database.
fn home_of_0_1_0() -> Rig {
    let (rig, kept) = (Rig::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes/0.1.0"));
    for (from, to) in [("home", &rig.lens_home), ("repo", &rig.repo)] {
        Spawned::new(rig.program("cp", &["-R", &format!("{kept}/{from}/.")]).arg(to)).wait().ok();
    }
    let database = rusqlite::Connection::open(rig.lens_home.join("lens.db")).unwrap();
    for place in
        ["sessions workspace", "events event", "memories repository", "grants repository", "verifications workspace"]
    {
        let (table, column) = place.split_once(' ').unwrap();
        let moved = format!("UPDATE {table} SET {column} = replace({column}, '/demo/repo', ?)");
        assert!(database.execute(&moved, [rig.repo.to_str()]).unwrap() > 0);
    }
    rig
}

#[test]
fn the_home_of_0_1_0_opens_whole() {
    let rig = home_of_0_1_0();
    assert_eq!(rig.dev(&["session", "search", "egret"])["sessions"][0]["title"], "About birds");
    assert_has(rig.lens(&["memory", "list"]).ok().stdout, "Birds are named in lower case.");
    assert_has(rig.lens(&["rules", "list"]).ok().stdout, "make check");
    assert_has(rig.lens(&["usage", "--days", "36500"]).ok().stdout, "mock");
    // The result is on record, but it was for files at another place.
    assert_eq!(rig.lens(&["--dev", "verify", "--status"]).json()["status"], "stale");

    rig.mock.script([Reply::text("done")]);
    rig.prompt(&["--session", "birds"]).ok();
    for said in ["Rename the bird.", "A heron.", "The bird is now an egret.", "make check", "There is no makefile."] {
        assert_has(rig.mock.last().raw(), said);
    }
    rig.dev(&["undo"]);
    assert_eq!(rig.read("note.txt"), "A heron.\n");
}
