CREATE TABLE sessions (
    -- Never reused: files outside the database are named after it.
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    workspace TEXT NOT NULL,
    -- A user chose the id, so it means this session only within the workspace.
    chosen INTEGER NOT NULL,
    -- Not a workflow's or a child's session.
    chat INTEGER NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'idle',
    updated INTEGER NOT NULL,
    -- When it last changed a file.
    changed INTEGER,
    -- Has a turn or a job to close if the daemon dies.
    open INTEGER NOT NULL DEFAULT 0,
    -- The last event in `search`, and whether there may be later ones.
    searched_seq INTEGER NOT NULL DEFAULT 0,
    search_behind INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, workspace)
) STRICT;
CREATE INDEX sessions_by_age ON sessions (workspace, updated);
CREATE INDEX sessions_to_tend ON sessions (open, search_behind) WHERE open OR search_behind;

CREATE TABLE events (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    -- The JSON that clients receive.
    event TEXT NOT NULL,
    -- What only the provider may see, such as reasoning signatures.
    private TEXT,
    -- The idempotency key of a prompt.
    prompt TEXT,
    UNIQUE (session, seq)
) STRICT;
CREATE UNIQUE INDEX events_by_prompt ON events (prompt) WHERE prompt IS NOT NULL;

-- The ledger's contents, which are files, that each session's events refer to.
CREATE TABLE contents (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    content TEXT NOT NULL,
    PRIMARY KEY (session, content)
) STRICT, WITHOUT ROWID;

-- The review that is open in a workspace's editor. Its draft comments pass to one that takes its place.
CREATE TABLE reviews (
    workspace TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    review TEXT NOT NULL
) STRICT;
CREATE TABLE review_comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace TEXT NOT NULL REFERENCES reviews ON DELETE CASCADE,
    comment TEXT NOT NULL
) STRICT;

-- Outlives its session, so that deleting one does not reset the daily cap. `slot` is the start of a
-- quarter of an hour, in seconds since 1970: every time zone's day starts on one.
CREATE TABLE usage (
    slot INTEGER NOT NULL,
    session TEXT NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL,
    PRIMARY KEY (slot, session, model)
) STRICT, WITHOUT ROWID;

-- The rowid is `session << 32 | seq`, so that a session's rows are one range.
CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    content TEXT NOT NULL,
    UNIQUE (repository, content)
) STRICT;
CREATE VIRTUAL TABLE memory_search USING fts5 (
    content, content = memories, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO memory_search (memory_search, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO memory_search (rowid, content) VALUES (new.id, new.content);
END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    INSERT INTO memory_search (memory_search, rowid, content) VALUES ('delete', old.id, old.content);
END;

-- What the checks said of a workspace when its content had this fingerprint.
CREATE TABLE verifications (
    id INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL,
    UNIQUE (workspace, fingerprint)
) STRICT;

-- The arguments of the user's last Fallow command, as JSON, for `rerun`.
CREATE TABLE last_fallow (workspace TEXT PRIMARY KEY, args TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- What the user has granted a repository: `rule`s from the answer "always", and `trust` by digest.
CREATE TABLE grants (
    repository TEXT NOT NULL,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (repository, kind, value)
) STRICT, WITHOUT ROWID;
