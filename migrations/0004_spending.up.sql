-- A draft's row is the lock on all three.
CREATE TABLE budgets (
    receipt_id      text COLLATE "C" PRIMARY KEY REFERENCES receipts,
    spent_micros    bigint NOT NULL DEFAULT 0,
    reserved_micros bigint NOT NULL DEFAULT 0 CHECK (reserved_micros >= 0),
    calls           bigint NOT NULL DEFAULT 0,
    prevented       bigint NOT NULL DEFAULT 0,
    revoked         boolean NOT NULL DEFAULT false
);

CREATE TABLE spend_tokens (
    receipt_id text COLLATE "C" REFERENCES budgets,
    witness    text COLLATE "C",
    hash       bytea NOT NULL,
    PRIMARY KEY (receipt_id, witness)
);

-- A call is in flight while it has no settlement. The rows become evidence as the draft closes.
CREATE TABLE metered_calls (
    receipt_id      text COLLATE "C" REFERENCES budgets,
    witness         text COLLATE "C",
    id              text COLLATE "C",
    at              timestamptz NOT NULL,
    model           bytea NOT NULL,
    reserved_micros bigint NOT NULL,
    settlement      bytea,
    unbounded       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (receipt_id, witness, id)
);
