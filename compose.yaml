# qscope on PostgreSQL. The log shows the link that signs you in.
#   docker compose up              on the CPU
#   docker compose up qscope-gpu   on this machine's NVIDIA GPUs, in its place
name: qscope

services:
  qscope:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 45s # runs save themselves on the way out
    ports:
      - 127.0.0.1:8000:8000
    environment:
      QSCOPE_DATABASE_URL: postgresql://qscope@database/qscope
      PGPASSWORD: ${POSTGRES_PASSWORD:-qscope}
      QSCOPE_TOKEN: ${QSCOPE_TOKEN:-}
    volumes:
      - data:/data
    networks: [default, storage]
    depends_on:
      database:
        condition: service_healthy

  qscope-gpu:
    extends: qscope
    profiles: [gpu]
    build:
      context: .
      args:
        COMPUTE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: qscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-qscope}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [storage]
    healthcheck:
      # Over TCP, since the first start runs a server on the socket alone, and then restarts it.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=qscope]
      interval: 2s
      retries: 30

networks:
  storage:
    internal: true # the database publishes no port, and only qscope shares its network

volumes:
  data:
  database:
