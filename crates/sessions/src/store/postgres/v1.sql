CREATE SEQUENCE longrein_lease_tokens;

CREATE TABLE longrein_sessions (
    number      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project     text NOT NULL,
    id          text NOT NULL,
    -- Entries stored so far, in all parts.
    length      bigint NOT NULL DEFAULT 0,
    -- Null until the main part has an entry.
    modified    timestamptz,
    -- JSON is kept as text throughout: jsonb refuses \u0000 and halves of surrogate pairs.
    summary     text NOT NULL DEFAULT '{}',
    -- The lease, and the number of entries written under it. Null once it is released.
    token       bigint,
    expires     timestamptz,
    written     bigint NOT NULL DEFAULT 0,
    UNIQUE (project, id)
);

CREATE INDEX longrein_sessions_by_id ON longrein_sessions (id);

CREATE TABLE longrein_entries (
    session     bigint NOT NULL REFERENCES longrein_sessions ON DELETE CASCADE,
    -- Empty for the main transcript.
    part        text NOT NULL,
    position    bigint NOT NULL,
    entry       text NOT NULL,
    PRIMARY KEY (session, part, position)
);
