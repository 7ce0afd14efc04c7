name: herdid

x-herdid: &herdid
  image: herdid
  pull_policy: never
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgresql://herdid:${DATABASE_PASSWORD:?Set it in docker/.env, in letters and digits}@database/herdid
    REDIS_URL: redis://redis:6379/0
  depends_on:
    database:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: [postgres, -c, jit=off, -c, random_page_cost=1.1, -c, shared_buffers=256MB, -c, work_mem=16MB]
    shm_size: 1g
    environment:
      POSTGRES_USER: herdid
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, herdid]
      interval: 3s
      retries: 40

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

  web:
    <<: *herdid
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - ${LISTEN:-127.0.0.1}:8000:8000
    volumes:
      - web:/data
      - media:/data/media
      - models:/data/models
      - ${BACKUPS:-backups}:/backups
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  # It shares media and models only. The rest of a data folder tells which processes are its own.
  worker:
    <<: *herdid
    command: [worker]
    volumes:
      - media:/data/media
      - models:/data/models
      - cache:/cache

volumes:
  database:
  web:
  media:
  models:
  cache:
  backups:
