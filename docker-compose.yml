# Surety, its Postgres and Prometheus. Only loopback can reach the published ports.
# With no SURETY_ADMIN_KEY, the first start prints one: docker compose logs surety.
services:
  surety:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      SURETY_DATABASE_URL: postgres://surety@postgres/surety?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:-surety}
      SURETY_ADMIN_KEY: ${SURETY_ADMIN_KEY:-}
      SURETY_METRICS_LISTEN: 0.0.0.0:9464
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["keys:/var/lib/surety"]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: surety
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-surety}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, surety]
      interval: 2s
      retries: 30

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy:/etc/prometheus:ro", "prometheus:/prometheus"]

volumes:
  keys:
  postgres:
  prometheus:
