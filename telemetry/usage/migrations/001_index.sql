-- Who made a request, and where. Names only; empty where unknown or excluded.
CREATE TABLE origins (
    id             INTEGER PRIMARY KEY,
    agent          TEXT NOT NULL,
    session        TEXT NOT NULL,
    project        TEXT NOT NULL,
    branch         TEXT NOT NULL,
    model          TEXT NOT NULL,
    context_window INTEGER NOT NULL
);
CREATE INDEX origins_by_session ON origins (session);

-- One row per model request. `key` is a digest of its identity, the same in every copy of a log.
-- A row without an origin counts for nothing: it only keeps later copies of the request out.
CREATE TABLE requests (
    key            INTEGER PRIMARY KEY,
    variant        INTEGER NOT NULL,
    time_ms        INTEGER NOT NULL,
    origin         INTEGER,
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    cache_creation INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    hour_cache     INTEGER NOT NULL,
    logged_cost    INTEGER,
    flags          INTEGER NOT NULL,
    file_born      INTEGER NOT NULL
);

-- The live view needs single requests by time, but only the last day's (flag 4).
-- Indexing all of them would double the work of the first build.
CREATE INDEX recent_requests ON requests (time_ms) WHERE flags & 4;

-- Sums per quarter of an hour, which every time zone's days begin on. Reports read only these.
CREATE TABLE quarters (
    quarter        INTEGER NOT NULL,
    origin         INTEGER NOT NULL,
    requests       INTEGER NOT NULL,
    unpriced       INTEGER NOT NULL,
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    cache_creation INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    nanodollars    INTEGER NOT NULL,
    first_ms       INTEGER NOT NULL,
    last_ms        INTEGER NOT NULL,
    PRIMARY KEY (quarter, origin)
) WITHOUT ROWID;

-- Codex threads by digest, to tell a fork's replay from its own requests.
CREATE TABLE threads (
    id     INTEGER PRIMARY KEY,
    parent INTEGER,
    forked INTEGER NOT NULL
);
CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;

-- How far each log has been read. Paths are digests, because they spell out project names.
CREATE TABLE files (
    path      INTEGER PRIMARY KEY,
    folder    INTEGER NOT NULL,
    signature INTEGER NOT NULL,
    skipped   INTEGER NOT NULL,
    cursor    BLOB NOT NULL
);

-- A digest of the prices and exclusions that `quarters` and `origins` reflect.
CREATE TABLE basis (digest INTEGER NOT NULL);
INSERT INTO basis VALUES (0);
