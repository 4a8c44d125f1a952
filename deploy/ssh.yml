# Lets the tenant `local` index ssh URLs. In .env, add this file to COMPOSE_FILE, and set GYRUS_SSH_FOLDER to a folder
# that user 10001 owns, with a key such as id_ed25519 and a known_hosts that lists the git hosts.

services:
  ingest:
    environment:
      GYRUS_LEND_GIT_CREDENTIALS: "true"
    volumes: ["${GYRUS_SSH_FOLDER:?set it to a folder with a key and known_hosts}:/home/gyrus/.ssh:ro,z"]
