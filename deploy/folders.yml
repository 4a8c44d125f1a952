# Indexes repositories by path. In .env, add this file to COMPOSE_FILE, and set GYRUS_LOCAL_ROOTS to one folder on the
# host that user 10001 may read. It has the same path in the container.

services:
  ingest:
    environment:
      GYRUS_LOCAL_ROOTS: ${GYRUS_LOCAL_ROOTS:?set it to a folder}
    volumes: ["${GYRUS_LOCAL_ROOTS:?set it to a folder}:${GYRUS_LOCAL_ROOTS:?set it to a folder}:ro"]
