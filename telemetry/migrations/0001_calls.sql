CREATE TABLE calls (
    seq               INTEGER PRIMARY KEY,
    id                TEXT NOT NULL,
    time_ms           INTEGER NOT NULL,
    kind              TEXT NOT NULL,   -- hook, exec, shell (the user's own), rating, import
    agent             TEXT NOT NULL,
    session           TEXT NOT NULL,   -- '' if unknown, so that the unique index holds
    subagent          TEXT,
    project           TEXT,
    branch            TEXT,
    tool              TEXT NOT NULL,
    command           TEXT,
    label             TEXT,
    digest            INTEGER NOT NULL,
    is_shell          INTEGER NOT NULL,
    may_edit          INTEGER NOT NULL,
    recalls           TEXT,
    owner_pid         INTEGER,
    owner_scope       INTEGER,
    state             TEXT NOT NULL,
    changed_ms        INTEGER NOT NULL,
    exit_code         INTEGER,
    signal            INTEGER,
    score             INTEGER,
    duration_ms       INTEGER,
    cpu_ms            INTEGER,
    peak_memory_bytes INTEGER,
    raw_bytes         INTEGER,
    baseline_bytes    INTEGER,
    distilled_bytes   INTEGER,
    saved_id          TEXT,
    task              TEXT,
    exec_id           TEXT,           -- of the `reins exec` that a hooked call runs; '' until it starts
    transcript        TEXT,           -- while the call waits for approval
    proxied           INTEGER NOT NULL DEFAULT 0,
    note              TEXT
);
CREATE UNIQUE INDEX calls_by_id ON calls (id, agent, session);
CREATE INDEX calls_by_time ON calls (time_ms);
CREATE INDEX calls_open ON calls (session) WHERE state IN ('running', 'waiting', 'background');
CREATE INDEX calls_by_task ON calls (task) WHERE task IS NOT NULL;
CREATE INDEX calls_by_exec_id ON calls (exec_id) WHERE exec_id IS NOT NULL;
CREATE INDEX calls_by_saved_id ON calls (saved_id) WHERE saved_id IS NOT NULL;

CREATE TABLE outputs (seq INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- Full texts on disk, until they are pruned.
CREATE TABLE saved (id TEXT PRIMARY KEY, seq INTEGER NOT NULL, path TEXT NOT NULL, time_ms INTEGER NOT NULL);

-- Proxy records that wait for the hook's half of their call.
CREATE TABLE halves (
    session TEXT NOT NULL,
    digest  INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    record  TEXT NOT NULL
);

CREATE TABLE sessions (
    agent          TEXT NOT NULL,
    session        TEXT NOT NULL,
    project        TEXT,
    branch         TEXT,
    model          TEXT,
    context_window INTEGER,
    tmux_pane      TEXT,
    owner_pid      INTEGER,
    owner_scope    INTEGER,
    phase          TEXT NOT NULL,   -- working, idle, closed
    phase_ms       INTEGER NOT NULL,
    seen_ms        INTEGER NOT NULL,
    PRIMARY KEY (agent, session)
) WITHOUT ROWID;
CREATE INDEX sessions_live ON sessions (seen_ms) WHERE phase != 'closed';

-- Journal segments that are in the store but may still be on disk.
CREATE TABLE segments (name TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;

-- What `reins forget` removed, as hashes, so that an import does not bring it back.
CREATE TABLE forgotten (project INTEGER, session INTEGER, before_ms INTEGER NOT NULL);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;

-- A cache for reports: the figures of 2,048 calls in each row. Any change to a call drops its block.
CREATE TABLE blocks (number INTEGER PRIMARY KEY, newest_ms INTEGER NOT NULL, packed BLOB NOT NULL);
CREATE TRIGGER call_inserted AFTER INSERT ON calls BEGIN
    DELETE FROM blocks WHERE number = new.seq >> 11;
END;
CREATE TRIGGER call_updated AFTER UPDATE ON calls BEGIN
    DELETE FROM blocks WHERE number = old.seq >> 11;
END;
CREATE TRIGGER call_deleted AFTER DELETE ON calls BEGIN
    DELETE FROM blocks WHERE number = old.seq >> 11;
    DELETE FROM outputs WHERE seq = old.seq;
END;

-- What outside readers may rely on.
CREATE VIEW tool_calls AS
SELECT id, strftime('%Y-%m-%dT%H:%M:%fZ', time_ms / 1000.0, 'unixepoch') AS time, time_ms, agent,
       nullif(session, '') AS session, subagent, project, branch, tool, command, label, state,
       exit_code, signal, duration_ms, cpu_ms, peak_memory_bytes, raw_bytes, distilled_bytes, score, note
FROM calls;
