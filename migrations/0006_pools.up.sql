-- An agent with no row here is in the default market.
CREATE TABLE pool_members (
    agent       text COLLATE "C" PRIMARY KEY,
    pool        text NOT NULL CHECK (pool IN ('truthful_auction', 'fair_division')),
    bond_micros bigint NOT NULL CHECK (bond_micros >= 0),
    suspended   boolean NOT NULL DEFAULT false,
    joined_at   timestamptz NOT NULL
);

CREATE TABLE pool_jobs (
    id            text COLLATE "C" PRIMARY KEY,
    pool          text NOT NULL,
    buyer         text COLLATE "C" NOT NULL,
    agent         text COLLATE "C" NOT NULL,
    status        text NOT NULL,
    receipt_id    text COLLATE "C" UNIQUE,
    final         boolean NOT NULL,
    -- due_at is the next moment at which time alone changes something.
    due_at        timestamptz,
    -- events counts the events of the receipt's disputes that the job has taken into account.
    events        bigint NOT NULL,
    -- broken_at is since when a pact has stood as broken, and at_stake whether that would forfeit the bond.
    broken_at     timestamptz,
    at_stake      boolean NOT NULL,
    -- These three are the job's part in its pool's report. Quality is null until it counts.
    quality       double precision,
    toxic         boolean NOT NULL,
    welfare_micros bigint NOT NULL,
    -- unshared marks a paid job of fair division whose epoch has not ended.
    unshared      boolean NOT NULL DEFAULT false,
    seed          text NOT NULL,
    -- run_token is encrypted under the signing key.
    run_token     bytea,
    document      bytea NOT NULL,
    honoured      boolean NOT NULL
);
CREATE INDEX pool_jobs_by_buyer ON pool_jobs (buyer, id);
CREATE INDEX pool_jobs_by_agent ON pool_jobs (agent, id);
CREATE INDEX pool_jobs_live ON pool_jobs (status, id) WHERE NOT final;
CREATE INDEX pool_jobs_due ON pool_jobs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX pool_jobs_unshared ON pool_jobs (agent) WHERE unshared;

CREATE TABLE pool_bids (
    job_id    text COLLATE "C" NOT NULL,
    agent     text COLLATE "C" NOT NULL,
    seq       bigint GENERATED ALWAYS AS IDENTITY,
    micros    bigint NOT NULL,
    did       text NOT NULL,
    signature text NOT NULL,
    PRIMARY KEY (job_id, agent)
);
CREATE INDEX pool_bids_by_agent ON pool_bids (agent, job_id);

-- The one row is the epoch of fair division that is under way.
CREATE TABLE pool_epoch (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    n         bigint NOT NULL,
    starts_at timestamptz NOT NULL
);

UPDATE schema_migrations SET dirty = false;
