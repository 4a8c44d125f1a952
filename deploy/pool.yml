# Workers for a pool named `large`. To use it, set COMPOSE_FILE=docker-compose.yml:deploy/pool.yml in .env.
# Prometheus looks up the names `ingest` and `retrieve`, so each worker also answers to one of them.

services:
  ingest-large:
    extends: {file: docker-compose.yml, service: ingest}
    command: [serve, ingest, --pool, large]
    networks:
      default: {aliases: [ingest]}

  retrieve-large:
    extends: {file: docker-compose.yml, service: retrieve}
    command: [serve, retrieve, --pool, large]
    networks:
      default: {aliases: [retrieve]}
