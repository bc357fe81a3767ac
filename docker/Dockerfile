# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.11-slim-trixie

# pg_dump and pg_restore, for `ratvec backup`. They must be as new as the server in compose.yaml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

RUN useradd --system --uid 10001 ratvec && install -d -o ratvec -m 700 /data /backups
USER 10001
ENV RATVEC_DATA_DIR=/data
VOLUME /data
WORKDIR /data
EXPOSE 8000

ENTRYPOINT ["ratvec"]
CMD ["serve", "--host", "0.0.0.0"]
