-- A session speaks for the API key whose hash it holds, for as long as that key does.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    key_hash   bytea NOT NULL,
    -- A link is good once, to start a session.
    is_link    boolean NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_key ON sessions (key_hash, expires_at);

UPDATE schema_migrations SET dirty = false;
