services:
  orchestrator:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8420:8420
    environment:
      ORCH_PUBLIC_URL: ${ORCH_PUBLIC_URL:-}
    volumes:
      - data:/data

volumes:
  data:
