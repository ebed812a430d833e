# See docs/operating.md. Settings go in a file named .env, beside this one.
name: counterhand

x-app: &app
  build:
    context: ../..
    dockerfile: config/deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgres://counterhand:${POSTGRES_PASSWORD:?set it in .env}@postgres/counterhand
    REDIS_URL: redis://redis/0
    COUNTERHAND_PROXIES: 172.29.80.2
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  web: *app

  worker:
    <<: *app
    command: worker
    healthcheck: { disable: true } # the web service's check covers it

  proxy:
    image: caddy:2
    environment:
      COUNTERHAND_URL: ${COUNTERHAND_URL:?set it in .env}
      UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    networks:
      default: { ipv4_address: 172.29.80.2 }
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: counterhand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: pg_isready -h 127.0.0.1 -U counterhand, interval: 2s, retries: 30 }
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --save, ""] # it only wakes things up, so it keeps nothing
    healthcheck: { test: redis-cli ping, interval: 2s, retries: 30 }
    restart: unless-stopped

networks:
  default:
    ipam:
      # The others draw from the upper half, so that none can take the proxy's address.
      config: [{ subnet: 172.29.80.0/24, ip_range: 172.29.80.128/25 }]

volumes:
  certificates:
  data:
  postgres:
