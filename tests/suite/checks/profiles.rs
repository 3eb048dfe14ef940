use super::*;

/// Verifies with these programs replaced by ones that pass, and returns the commands that were chosen.
fn commands(rig: &Rig, programs: &[&str]) -> Vec<String> {
    let bin = rig.root.join("bin");
    for program in programs {
        write_program(rig, bin.join(program), "");
    }
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let result = Spawned::new(rig.command(&["--dev", "verify"]).env("PATH", path)).wait().ok().json();
    list(&result["stages"]).iter().map(|stage| text(&stage["command"]).to_owned()).collect()
}

#[test]
fn each_marker_chooses_its_commands() {
    let scripts = r#"{ "scripts": { "test": "x", "lint": "x" } }"#;
    let cases: [(&[(&str, &str)], &str); 8] = [
        (&[("go.mod", "")], "go test ./... -count=1; go build -o /dev/null ./...; go vet ./..."),
        (&[("pyproject.toml", "")], "uv run pytest; uv run ruff check ."),
        (
            &[("pyproject.toml", "[project]\n[tool.mypy]")],
            "uv run pytest; uv build; uv run ruff check .; uv run mypy .",
        ),
        (&[("package.json", scripts), ("bun.lock", "")], "bun run test; bun run lint"),
        (&[("package.json", scripts), ("yarn.lock", "")], "yarn run test; yarn run lint"),
        (&[("app/package.json", scripts), ("pnpm-lock.yaml", "")], "pnpm run test; pnpm run lint"),
        (&[("pom.xml", "")], "mvn test"),
        (&[("pom.xml", "maven-checkstyle-plugin")], "mvn test; mvn checkstyle:check"),
    ];
    for (files, expected) in cases {
        let rig = Rig::new();
        for (name, content) in files {
            rig.write(name, content);
        }
        assert_eq!(commands(&rig, &["go", "uv", "bun", "yarn", "pnpm", "mvn"]).join("; "), expected);
    }
}

#[test]
fn a_config_merges_into_the_built_in_profiles_by_id() {
    let rig = Rig::new();
    let own = json!([
        { "id": "di", "run": "go run ./di" },
        { "id": "test", "args": ["test", "-race"] },
        { "id": "build", "enabled": false },
    ]);
    set_up(&rig, json!({ "version": 1, "profiles": [{ "id": "go", "stages": own }] }));
    rig.write("go.mod", "");
    assert_eq!(commands(&rig, &["go"]), ["go test -race", "go vet ./...", "go run ./di"]);
}

#[test]
fn npm_checks_each_changed_file_in_its_nearest_project() {
    let rig = Rig::new();
    rig.write(rig.home.join(".npmrc"), "update-notifier=false\n");
    for folder in [".", "packages/a", "packages/b"] {
        rig.write(format!("{folder}/package.json"), json!({ "scripts": { "test": "node test.js" } }).to_string());
        rig.write(format!("{folder}/test.js"), "");
    }
    rig.commit_all();
    rig.write("packages/a/src/new.js", "");
    assert_eq!(stages(&verify(&rig, &[]).ok()), ["frontend.test packages/a passed"]);
    rig.write("packages/b/test.js", "\nthrow new Error('broken');");
    let ran = verify(&rig, &[]).exited(3);
    assert_eq!(stages(&ran), ["frontend.test packages/a passed", "frontend.test packages/b failed"]);
    assert_eq!(ran.json()["findings"][0]["path"], "packages/b/test.js");
}

#[test]
fn cargo_passes_and_fails() {
    let rig = Rig::new();
    rig.write(".gitignore", "target\nCargo.lock\n");
    rig.write("Cargo.toml", "[package]\nname = 'tiny'\nedition = '2021'\n[lib]\ndoctest = false\n");
    let rustup = std::env::var("RUSTUP_HOME").unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.rustup");
    let verify = |sum: u32| {
        rig.write("src/lib.rs", format!("#[test]\nfn adds() {{\n    assert_eq!(1 + 1, {sum});\n}}\n"));
        Spawned::new(rig.command(&["--dev", "verify"]).env("RUSTUP_HOME", &rustup)).wait()
    };
    assert_eq!(verify(2).ok().json()["status"], "passed");
    let finding = &verify(3).exited(3).json()["findings"][0];
    assert_eq!(json!([finding["kind"], finding["path"], finding["line"]]), json!(["rust.test", "src/lib.rs", 3]));
}
