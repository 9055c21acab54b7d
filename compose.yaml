# docs/deploy.md has the steps. Put POSTGRES_PASSWORD, and any ROOTWISE_ settings, in a file named .env.
name: rootwise

x-rootwise: &rootwise
  build: .
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    ROOTWISE_DB: postgresql://rootwise@postgres:5432/rootwise
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ROOTWISE_BROKER: redis://redis:6379/0
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  server:
    <<: *rootwise
    ports:
      - 127.0.0.1:8642:8642

  worker:
    <<: *rootwise
    command: [worker]
    healthcheck:
      disable: true

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: rootwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rootwise]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-up calls. Pending work is in PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
