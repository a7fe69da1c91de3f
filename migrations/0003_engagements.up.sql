CREATE TABLE evaluations (
    id       text COLLATE "C" PRIMARY KEY,
    account  text COLLATE "C" NOT NULL,
    document bytea NOT NULL
);
CREATE INDEX evaluations_by_account ON evaluations (account, id);

CREATE TABLE engagements (
    id          text COLLATE "C" PRIMARY KEY,
    buyer       text COLLATE "C" NOT NULL,
    status      text NOT NULL,
    scope       text NOT NULL,
    price_cents bigint NOT NULL,
    started     boolean NOT NULL,
    -- due_at is the next moment at which time alone changes something.
    due_at      timestamptz,
    document    bytea NOT NULL
);
CREATE INDEX engagements_by_buyer ON engagements (buyer, id);
CREATE INDEX engagements_due ON engagements (due_at) WHERE due_at IS NOT NULL;

-- One row for each agent of an engagement: the offer that it was made, and its defection if one stands.
CREATE TABLE engagement_agents (
    engagement_id text COLLATE "C" NOT NULL,
    agent         text COLLATE "C" NOT NULL,
    value_cents   bigint NOT NULL,
    verified_at   timestamptz,
    answered_at   timestamptz,
    defected_at   timestamptz,
    debt_cents    bigint NOT NULL,
    -- costs are the five components of the defection, in cents.
    costs         bigint[] NOT NULL,
    PRIMARY KEY (engagement_id, agent)
);
CREATE INDEX engagement_agents_by_agent ON engagement_agents (agent, engagement_id);

-- A receipt completes one step. pay_at is null once that step has been paid.
CREATE TABLE step_receipts (
    receipt_id    text COLLATE "C" PRIMARY KEY,
    engagement_id text COLLATE "C" NOT NULL,
    pay_at        timestamptz
);
CREATE INDEX step_receipts_unpaid ON step_receipts (pay_at) WHERE pay_at IS NOT NULL;

CREATE TABLE engagement_log (
    engagement_id text COLLATE "C" NOT NULL,
    n             bigint NOT NULL,
    entry         bytea NOT NULL,
    digest        text NOT NULL,
    PRIMARY KEY (engagement_id, n)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON engagement_log FOR EACH STATEMENT EXECUTE FUNCTION append_only();

-- One row for each step that an agent reached, and then finished or left unexcused.
CREATE TABLE observations (
    agent         text COLLATE "C" NOT NULL,
    engagement_id text COLLATE "C" NOT NULL,
    k             bigint NOT NULL,
    mid_loop      boolean NOT NULL,
    with_offer    boolean NOT NULL,
    abandoned     boolean NOT NULL,
    PRIMARY KEY (agent, engagement_id, k)
);

CREATE TABLE flags (
    agent    text COLLATE "C" PRIMARY KEY,
    status   text NOT NULL CHECK (status IN ('flagged', 'confirmed', 'cleared')),
    at       timestamptz NOT NULL,
    document bytea NOT NULL
);

UPDATE schema_migrations SET dirty = false;

-- A defection under a confirmed flag counts one more slash before it.
ALTER TABLE slashes ADD COLUMN flagged boolean NOT NULL DEFAULT false;
