-- Described in docs/store.md. Dates are UTC, as in 2026-01-31T12:00:00Z.

CREATE TABLE revision (
    id      INTEGER PRIMARY KEY,  -- the order of first appearance
    name    TEXT NOT NULL UNIQUE, -- a commit's hash, or a label
    parents TEXT,                 -- a JSON array of hashes; NULL for a label
    date    TEXT,
    subject TEXT NOT NULL,
    tags    TEXT NOT NULL         -- a JSON array
) STRICT;

-- Where each branch has been seen. The last row names the tracked branch.
CREATE TABLE tip (
    id       INTEGER PRIMARY KEY,
    branch   TEXT NOT NULL,
    revision INTEGER NOT NULL REFERENCES revision,
    UNIQUE (branch, revision) ON CONFLICT REPLACE
) STRICT;

CREATE TABLE machine (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    hardware TEXT NOT NULL,
    UNIQUE (name, hardware)
) STRICT;

CREATE TABLE benchmark (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    axis TEXT
) STRICT;

CREATE TABLE metric (
    id        INTEGER PRIMARY KEY,
    benchmark INTEGER NOT NULL REFERENCES benchmark,
    name      TEXT NOT NULL,
    unit      TEXT NOT NULL,
    direction TEXT NOT NULL,
    exact     INTEGER NOT NULL,
    UNIQUE (benchmark, name, unit)
) STRICT;

CREATE TABLE series (
    id      INTEGER PRIMARY KEY CHECK (id < 1 << 24),
    metric  INTEGER NOT NULL REFERENCES metric,
    machine INTEGER NOT NULL REFERENCES machine,
    params  TEXT NOT NULL,
    work    TEXT NOT NULL DEFAULT '{}', -- a JSON object
    UNIQUE (metric, machine, params)
) STRICT;

CREATE TABLE run (
    id           INTEGER PRIMARY KEY,
    uid          TEXT NOT NULL UNIQUE,
    kind         TEXT NOT NULL,
    revision     INTEGER REFERENCES revision,
    dirty        TEXT,
    machine      INTEGER NOT NULL REFERENCES machine,
    measured_at  TEXT,
    status       TEXT NOT NULL,
    facts        TEXT NOT NULL, -- this and the next two are JSON objects
    context      TEXT NOT NULL,
    definitions  TEXT NOT NULL,
    note         TEXT NOT NULL,
    excluded     INTEGER NOT NULL,
    measurements INTEGER        -- how many; NULL until the run has reached its end
) STRICT;

CREATE INDEX run_by_revision ON run (revision);

-- The only table that grows to millions of rows. Its key is run << 24 | series: rows of a run lie
-- together, are appended to full pages, and need no index, which makes about 21 bytes each.
CREATE TABLE measurement (
    id    INTEGER PRIMARY KEY,
    value REAL
) STRICT;

-- Why a measurement has no value.
CREATE TABLE absence (
    id     INTEGER PRIMARY KEY REFERENCES measurement,
    status TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;

CREATE TABLE sampling (
    id         INTEGER PRIMARY KEY REFERENCES measurement,
    low        REAL NOT NULL, -- the quartiles
    high       REAL NOT NULL,
    unfinished INTEGER NOT NULL,
    samples    TEXT NOT NULL  -- a JSON array, in the order taken
) STRICT;

CREATE VIEW results AS
SELECT revision.name AS "commit", revision.date, machine.name AS machine, benchmark.name AS benchmark,
       series.params, metric.name AS metric, metric.unit, measurement.value,
       coalesce(absence.status, 'ok') AS status, run.uid AS run, run.measured_at, metric.direction, metric.exact,
       run.dirty IS NOT NULL AS dirty, absence.reason, machine.hardware, run.kind, run.excluded, revision.subject,
       sampling.samples
FROM run
JOIN measurement ON measurement.id >= run.id << 24 AND measurement.id < (run.id + 1) << 24
JOIN series ON series.id = measurement.id & 0xffffff
JOIN metric ON metric.id = series.metric
JOIN benchmark ON benchmark.id = metric.benchmark
JOIN machine ON machine.id = run.machine
LEFT JOIN revision ON revision.id = run.revision
LEFT JOIN absence ON absence.id = measurement.id
LEFT JOIN sampling ON sampling.id = measurement.id;
