# A cluster on one machine, at http://127.0.0.1:7777, with the inspector at http://127.0.0.1:7778:
#   export THRONG_SECRET=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 16) THRONG_ADMIN_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
# Its ports are published on loopback only, and anyone there may play as a guest. The inspector's password is the admin token.
name: throng

x-game: &game
  build: { context: .., dockerfile: deploy/Dockerfile, target: game }
  environment:
    THRONG_ETCD: http://etcd:2379
    THRONG_STORE: postgres://throng:${POSTGRES_PASSWORD:?set it to a password}@postgres:5432/throng
    THRONG_SECRET: ${THRONG_SECRET:?set it to the output of openssl rand -hex 32}
    THRONG_ADMIN_TOKEN: ${THRONG_ADMIN_TOKEN:?set it to the output of openssl rand -hex 16}
  depends_on:
    etcd: { condition: service_started }
    postgres: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s

services:
  etcd:
    build: { context: .., dockerfile: deploy/Dockerfile, target: etcd }
    command: [--data-dir=/data, --listen-client-urls=http://0.0.0.0:2379, --advertise-client-urls=http://etcd:2379, --auto-compaction-retention=1h]
    restart: unless-stopped
    volumes: [etcd:/data]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: throng
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=throng], interval: 2s, retries: 30 }
    restart: unless-stopped
    volumes: [postgres:/var/lib/postgresql/data]

  worker:
    <<: *game
    command: [worker, --link=0.0.0.0:7780]
    deploy: { replicas: 3 }

  gateway-1:
    <<: *game
    command: [gateway, --guests, --link=0.0.0.0:7780, --listen=0.0.0.0:7777, --webtransport=0.0.0.0:7779, --public=http://127.0.0.1:7777, --admin=0.0.0.0:7778]
    ports: [127.0.0.1:7777:7777, 127.0.0.1:7777:7777/udp, 127.0.0.1:7779:7779/udp, 127.0.0.1:7778:7778]

  gateway-2:
    <<: *game
    command: [gateway, --guests, --link=0.0.0.0:7780, --listen=0.0.0.0:7787, --webtransport=0.0.0.0:7789, --public=http://127.0.0.1:7787]
    ports: [127.0.0.1:7787:7787, 127.0.0.1:7787:7787/udp, 127.0.0.1:7789:7789/udp]

volumes:
  etcd:
  postgres:
