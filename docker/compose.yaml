# See docs/deployment.md. POSTGRES_PASSWORD has no default: put it in docker/.env.
name: ratvec

x-ratvec: &ratvec
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment:
    DATABASE_URL: postgresql://ratvec@postgres/ratvec
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}
    CELERY_BROKER_URL: redis://redis/0
    RATVEC_PUBLIC_URL: ${RATVEC_PUBLIC_URL:-http://localhost:8000}
    # Passed on if they are set.
    RATVEC_ALLOW_ANONYMOUS:
    RATVEC_KEEP_DAYS:
    RATVEC_MAX_ACTIVE_JOBS:
    RATVEC_MAX_STORED_PROTEINS:
    RATVEC_MAX_STORED_BYTES:
    EMAIL_URL:
    RATVEC_EMAIL_FROM:
    RATVEC_UNIPROT_URL:
    RATVEC_PFAM_URL:
    RATVEC_GO_URL:
    RATVEC_INTERPRO_URL:
    HTTPS_PROXY:

services:
  web:
    <<: *ratvec
    command: [serve, --no-worker, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"] # For a proxy on this machine, which adds HTTPS.
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 5m # An upgrade migrates the database first.

  worker:
    <<: *ratvec
    command: [worker, --processes, "${WORKER_PROCESSES:-2}"]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, ratvec, worker, --check]
      interval: 30s
      start_period: 5m # The first start compiles the kernels.

  # Run only by name. It starts neither web nor worker, which would fill the database before a restore.
  tools:
    <<: *ratvec
    profiles: [tools]
    restart: "no"
    volumes: ["data:/data", "backups:/backups"]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: ratvec
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ratvec]
      interval: 5s
      start_period: 1m

  # Not published, and with no volume: its messages only say that there is work.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  backups:
  data:
  postgres:
