-- Signed bytes are bytea: jsonb would reorder keys and rewrite numbers.
-- Ids and handles sort as bytes, whatever the database's locale.

-- must fails a transaction whose conditional write found its row changed.
CREATE FUNCTION must(ok boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT ok THEN
        RAISE EXCEPTION 'a row changed under a conditional write' USING ERRCODE = 'SU001';
    END IF;
END $$;

CREATE TABLE settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE signing_keys (
    kid        text PRIMARY KEY,
    public_key bytea NOT NULL,
    created_at timestamptz NOT NULL,
    retired_at timestamptz
);

CREATE TABLE accounts (
    handle     text COLLATE "C" PRIMARY KEY,
    roles      text[] NOT NULL,
    did        text,
    policy     bytea,
    created_at timestamptz NOT NULL
);

CREATE TABLE api_keys (
    id         text COLLATE "C" PRIMARY KEY,
    account    text COLLATE "C" NOT NULL REFERENCES accounts,
    hash       bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    read_only  boolean NOT NULL,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);
CREATE INDEX api_keys_by_account ON api_keys (account, id);

CREATE TABLE agent_nonces (
    agent text COLLATE "C" NOT NULL,
    nonce bytea NOT NULL,
    PRIMARY KEY (agent, nonce)
);

CREATE TABLE receipts (
    id              text COLLATE "C" PRIMARY KEY,
    agent           text COLLATE "C" NOT NULL,
    buyer           text COLLATE "C",
    status          text NOT NULL DEFAULT 'draft'
                    CHECK (status IN ('draft', 'issued', 'pact_violation', 'cancelled', 'expired')),
    changed_at      timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    -- revision rises with each upload and with acceptance. Closing names the one it judged.
    revision        bigint NOT NULL DEFAULT 0,
    needs_attention boolean NOT NULL DEFAULT false,
    violated        text[] NOT NULL DEFAULT '{}',
    outcomes        text[] NOT NULL DEFAULT '{}',
    run_token_hash  bytea NOT NULL,
    dispute_id      text COLLATE "C",
    -- Evidence is kept while a dispute can still be filed, or is not yet final.
    disputable_until timestamptz,
    live_disputes   integer NOT NULL DEFAULT 0,
    draft_digest    text NOT NULL,
    draft           bytea NOT NULL,
    acceptance      bytea,
    closed          bytea,
    CHECK ((status = 'draft') = (closed IS NULL))
) WITH (toast_tuple_target = 8160);
CREATE INDEX receipts_by_time ON receipts (changed_at, id);
CREATE INDEX receipts_by_agent ON receipts (agent, changed_at, id);
CREATE INDEX receipts_by_buyer ON receipts (buyer, changed_at, id) WHERE buyer IS NOT NULL;
CREATE INDEX receipts_flagged_by_time ON receipts (changed_at, id) WHERE needs_attention;
CREATE INDEX receipts_flagged_by_agent ON receipts (agent, changed_at, id) WHERE needs_attention;
CREATE INDEX receipts_flagged_by_buyer ON receipts (buyer, changed_at, id) WHERE needs_attention;
CREATE INDEX receipts_due ON receipts (expires_at) WHERE status = 'draft';

CREATE TABLE evidence (
    receipt_id text COLLATE "C" NOT NULL,
    submitter  text COLLATE "C" NOT NULL,
    digest     text COLLATE "C" NOT NULL,
    format     text NOT NULL,
    bytes      bigint NOT NULL,
    added_at   timestamptz NOT NULL,
    erased_at  timestamptz,
    -- record is the parsed form, for a draft to be judged by. Like the content, it is zstd.
    record     bytea,
    -- head is the first chunk of the content, and for most records the only one.
    head       bytea,
    chunks     bigint NOT NULL,
    PRIMARY KEY (receipt_id, submitter, digest)
);
ALTER TABLE evidence ALTER record SET STORAGE EXTERNAL, ALTER head SET STORAGE EXTERNAL;
CREATE INDEX evidence_kept ON evidence (added_at) WHERE erased_at IS NULL;

CREATE TABLE evidence_chunks (
    receipt_id text COLLATE "C" NOT NULL,
    submitter  text COLLATE "C" NOT NULL,
    digest     text COLLATE "C" NOT NULL,
    n          bigint NOT NULL,
    data       bytea NOT NULL,
    PRIMARY KEY (receipt_id, submitter, digest, n)
);
ALTER TABLE evidence_chunks ALTER data SET STORAGE EXTERNAL;

-- Every signed object is queued here by the transaction that stores it. An
-- object that depends on another has the higher seq; there may be gaps.
CREATE TABLE statements (
    seq     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind    text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    digest  text NOT NULL
);

CREATE TABLE idempotency (
    -- key is a hash of the caller and its Idempotency-Key.
    key         bytea PRIMARY KEY,
    fingerprint bytea NOT NULL,
    answer      bytea NOT NULL,
    created_at  timestamptz NOT NULL
);
CREATE INDEX idempotency_by_age ON idempotency (created_at);

-- Which receipt a trace belongs to, once one of its spans has said.
CREATE TABLE trace_routes (
    submitter  text COLLATE "C" NOT NULL,
    trace_id   text COLLATE "C" NOT NULL,
    receipt_id text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (submitter, trace_id)
);

-- Spans that came before the one that names their receipt.
CREATE TABLE parked_spans (
    submitter  text COLLATE "C" NOT NULL,
    trace_id   text COLLATE "C" NOT NULL,
    digest     text COLLATE "C" NOT NULL,
    data       bytea NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (submitter, trace_id, digest)
);

UPDATE schema_migrations SET dirty = false;
