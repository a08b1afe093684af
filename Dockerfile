FROM python:3.13-slim-trixie

# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates gh git git-lfs openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --home-dir /data --shell /bin/bash orchestrator

WORKDIR /opt/orchestrator
COPY requirements.txt .
RUN python -m venv venv && venv/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . source
RUN venv/bin/pip install --no-cache-dir --no-deps ./source \
    && ln -s /opt/orchestrator/venv/bin/orchestrator /usr/local/bin/ \
    && rm -rf source

# The home folder is the volume, so the agents' logins and git's settings last too.
USER 1000
WORKDIR /data
ENV ORCH_HOME=/data/orchestrator
VOLUME /data
EXPOSE 8420
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/health', timeout=5)"]
ENTRYPOINT ["tini", "--", "orchestrator"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
