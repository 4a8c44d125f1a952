# Trusts a company's certificate authority. In .env, add this file to COMPOSE_FILE, and set GYRUS_CA_BUNDLE to a PEM
# file on the host that holds it along with the public ones, such as /etc/ssl/certs/ca-certificates.crt.

x-trusting: &trusting
  environment:
    SSL_CERT_FILE: /etc/gyrus/authorities.pem
    GIT_SSL_CAINFO: /etc/gyrus/authorities.pem
  volumes: ["${GYRUS_CA_BUNDLE:?set it to a PEM file}:/etc/gyrus/authorities.pem:ro"]

services:
  gateway: *trusting
  ingest: *trusting
  retrieve: *trusting
  review: *trusting
  memory: *trusting
  judge: *trusting
  writer: *trusting
