services:
  orchestrator:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    # The sandbox makes namespaces and mounts of its own, which Docker's defaults forbid.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    ports:
      - 127.0.0.1:8420:8420
    environment:
      ORCH_PUBLIC_URL: ${ORCH_PUBLIC_URL:-}
    volumes:
      - data:/data

volumes:
  data:
