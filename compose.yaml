# PostgreSQL, a web node and a worker node. See docs/operations.md.
name: memoryhub

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://memoryhub@database/memoryhub
    MEMORYHUB_ALLOWED_HOSTS: web,${MEMORYHUB_ALLOWED_HOSTS:-} # other containers call it by the service's name
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  volumes:
    - home:/data # the secret key, uploads, exports, the erasure ledger and checkpoints
    - cache:/cache
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 512mb
    # The first three keep erased text out of old WAL files and the server's log.
    command: >-
      postgres -c wal_recycle=off -c log_min_messages=log -c log_min_error_statement=panic
      -c max_connections=200 -c max_locks_per_transaction=256 -c shared_buffers=256MB -c jit=off
    environment:
      POSTGRES_USER: memoryhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memoryhub]
      interval: 2s
      retries: 30

  web:
    <<: *node
    command: [web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 5m

  worker:
    <<: *node
    command: [worker]

volumes:
  database:
  home:
  cache:
