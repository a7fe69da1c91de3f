# Surety on a Citus coordinator with two workers: docker compose -f deploy/citus-compose.yml up
# The nodes trust each other, and none has a published port. That suits a trial, not a shared network.
name: surety-citus

x-node: &node
  image: citusdata/citus:12.1
  restart: unless-stopped
  environment:
    POSTGRES_USER: surety
    POSTGRES_HOST_AUTH_METHOD: trust
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, surety]
    interval: 2s
    retries: 30

x-surety: &surety
  build: ..
  environment:
    SURETY_DATABASE_URL: postgres://surety@coordinator/surety?sslmode=disable
    SURETY_ADMIN_KEY: ${SURETY_ADMIN_KEY:-}

services:
  coordinator: { <<: *node, volumes: ["coordinator:/var/lib/postgresql/data"] }
  worker1: { <<: *node, volumes: ["worker1:/var/lib/postgresql/data"] }
  worker2: { <<: *node, volumes: ["worker2:/var/lib/postgresql/data"] }

  join:
    image: citusdata/citus:12.1
    entrypoint: [psql, "postgres://surety@coordinator/surety", --set, ON_ERROR_STOP=1]
    command:
      - --command=ALTER DATABASE surety SET citus.shard_count = 4
      - --command=SELECT citus_set_coordinator_host('coordinator', 5432)
      - --command=SELECT citus_add_node('worker1', 5432), citus_add_node('worker2', 5432)
    depends_on:
      coordinator: { condition: service_healthy }
      worker1: { condition: service_healthy }
      worker2: { condition: service_healthy }

  migrate:
    <<: *surety
    command: [migrate, --citus]
    depends_on:
      join: { condition: service_completed_successfully }

  surety:
    <<: *surety
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["keys:/var/lib/surety"]
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes:
  keys:
  coordinator:
  worker1:
  worker2:
