CREATE FUNCTION append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;

-- The ledger, in micro-dollars. Money enters from the account "(outside)", which
-- alone is negative, so that all balances sum to zero.
CREATE TABLE balances (
    account text COLLATE "C" NOT NULL,
    pocket  text NOT NULL CHECK (pocket IN ('available', 'locked')),
    micros  bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (account, pocket),
    CONSTRAINT balances_not_negative CHECK (micros >= 0 OR account = '(outside)'),
    CONSTRAINT balances_in_range CHECK (micros > -1000000000000000000)
) WITH (fillfactor = 50);

CREATE TABLE postings (
    id           text COLLATE "C" PRIMARY KEY,
    at           timestamptz NOT NULL,
    kind         text NOT NULL,
    reference    text COLLATE "C" NOT NULL,
    from_account text COLLATE "C" NOT NULL,
    from_pocket  text NOT NULL,
    to_account   text COLLATE "C" NOT NULL,
    to_pocket    text NOT NULL,
    micros       bigint NOT NULL CHECK (micros > 0),
    CONSTRAINT postings_once UNIQUE (reference, kind, from_account, from_pocket, to_account)
);
CREATE INDEX postings_from ON postings (from_account, id);
CREATE INDEX postings_to ON postings (to_account, id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON postings FOR EACH STATEMENT EXECUTE FUNCTION append_only();

ALTER TABLE receipts ADD bond_micros bigint NOT NULL DEFAULT 0 CHECK (bond_micros >= 0);
CREATE INDEX receipts_bonded ON receipts (disputable_until) WHERE bond_micros > 0;
CREATE INDEX receipts_disputed ON receipts (changed_at, id) WHERE dispute_id IS NOT NULL;

-- A profile is read from these four tables and the recent slashes, never from receipts.
CREATE TABLE agents (
    handle       text COLLATE "C" PRIMARY KEY,
    credit_cents bigint NOT NULL DEFAULT 0,
    buyers       bigint NOT NULL DEFAULT 0,
    -- penalty is what the slashes came to on penalty_day.
    penalty      bigint NOT NULL DEFAULT 0,
    penalty_day  bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE agent_counters (
    agent text COLLATE "C" NOT NULL,
    name  text COLLATE "C" NOT NULL,
    n     bigint NOT NULL,
    PRIMARY KEY (agent, name)
) WITH (fillfactor = 50);

CREATE TABLE credit (
    agent       text COLLATE "C" NOT NULL,
    buyer       text COLLATE "C" NOT NULL,
    month       bigint NOT NULL,
    month_cents bigint NOT NULL,
    total_cents bigint NOT NULL,
    -- These two tell the statement that last wrote the row what it did.
    gained      bigint NOT NULL,
    is_new      boolean NOT NULL,
    PRIMARY KEY (agent, buyer)
) WITH (fillfactor = 70);

CREATE TABLE credit_history (
    agent        text COLLATE "C" NOT NULL,
    day          bigint NOT NULL,
    credit_cents bigint NOT NULL,
    PRIMARY KEY (agent, day)
);

CREATE TABLE slashes (
    id          text COLLATE "C" PRIMARY KEY,
    seq         bigint GENERATED ALWAYS AS IDENTITY,
    subject     text COLLATE "C" NOT NULL UNIQUE,
    agent       text COLLATE "C" NOT NULL,
    at          timestamptz NOT NULL,
    day         bigint NOT NULL,
    severity    bigint NOT NULL,
    inputs      bytea NOT NULL,
    reversed_at timestamptz
);
CREATE INDEX slashes_by_agent ON slashes (agent, day, seq);

CREATE TABLE disputes (
    id          text COLLATE "C" PRIMARY KEY,
    subject     text COLLATE "C" NOT NULL,
    filer       text COLLATE "C" NOT NULL,
    agent       text COLLATE "C" NOT NULL,
    buyer       text COLLATE "C" NOT NULL,
    status      text NOT NULL CHECK (status IN ('open', 'upheld', 'dismissed', 'appealed', 'withdrawn')),
    first_judge text NOT NULL,
    filed_at    timestamptz NOT NULL,
    -- due_at is when it lapses or its appeal window ends. It is null once the dispute is final.
    due_at      timestamptz,
    document    bytea NOT NULL,
    UNIQUE (subject, filer)
);
CREATE INDEX disputes_by_agent ON disputes (agent, id);
CREATE INDEX disputes_by_buyer ON disputes (buyer, id);
CREATE INDEX disputes_due ON disputes (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX disputes_waiting ON disputes (id) WHERE status IN ('open', 'appealed');

CREATE TABLE dispute_events (
    dispute_id text COLLATE "C" NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    event      bytea NOT NULL,
    PRIMARY KEY (dispute_id, seq)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON dispute_events FOR EACH STATEMENT EXECUTE FUNCTION append_only();

CREATE TABLE webhooks (
    id         text COLLATE "C" PRIMARY KEY,
    account    text COLLATE "C" NOT NULL,
    url        text NOT NULL,
    events     text[] NOT NULL,
    -- secret is encrypted under the signing key.
    secret     bytea NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX webhooks_by_account ON webhooks (account, id);

CREATE TABLE deliveries (
    id         text COLLATE "C" PRIMARY KEY,
    webhook_id text COLLATE "C" NOT NULL,
    event      text NOT NULL,
    payload    bytea NOT NULL,
    created_at timestamptz NOT NULL,
    status     text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    -- failures counts the attempts since it was queued or last replayed.
    failures   integer NOT NULL DEFAULT 0,
    attempts   bytea NOT NULL DEFAULT '[]'
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_age ON deliveries (created_at);

UPDATE schema_migrations SET dirty = false;
