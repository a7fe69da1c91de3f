-- The one row is the sequencer's lock.
CREATE TABLE log (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    checkpoint text NOT NULL,
    -- halted_by is a published checkpoint that this database does not extend.
    halted_by  text
);

-- Level -1 holds the entries. A tile only ever grows, so each partial tile is a prefix of its row.
CREATE TABLE tiles (
    level integer NOT NULL,
    n     bigint NOT NULL,
    data  bytea NOT NULL,
    PRIMARY KEY (level, n)
);
ALTER TABLE tiles ALTER data SET STORAGE EXTERNAL;

-- The sequencer moves each statement here, with its index in the tree.
CREATE TABLE leaves (
    subject text COLLATE "C" NOT NULL,
    n       bigint NOT NULL,
    kind    text NOT NULL,
    digest  text NOT NULL,
    PRIMARY KEY (subject, n)
);
ALTER TABLE statements SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);

-- Signed documents that have no table of their own: slashes, reversals, settlements and the like.
CREATE TABLE attestations (
    subject  text COLLATE "C" NOT NULL,
    seq      bigint GENERATED ALWAYS AS IDENTITY,
    kind     text NOT NULL,
    document bytea NOT NULL,
    PRIMARY KEY (subject, seq)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON attestations FOR EACH STATEMENT EXECUTE FUNCTION append_only();

-- With a row for each month, credit does not depend on the order of commits, so an audit can replay it.
CREATE TABLE credit_months (
    agent  text COLLATE "C" NOT NULL,
    buyer  text COLLATE "C" NOT NULL,
    month  bigint NOT NULL,
    cents  bigint NOT NULL,
    -- gained tells the statement that last wrote the row what it did.
    gained bigint NOT NULL,
    PRIMARY KEY (agent, buyer, month)
) WITH (fillfactor = 70);
INSERT INTO credit_months SELECT agent, buyer, month, month_cents, 0 FROM credit;
ALTER TABLE credit DROP month, DROP month_cents;

UPDATE schema_migrations SET dirty = false;
