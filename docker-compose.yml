# make secrets && docker compose up --detach --build      See docs/deployment.md.
name: gyrus

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # rotates

x-environment: &environment
  GYRUS_DATABASE_URL: postgresql://gyrus:${GYRUS_SERVICE_PASSWORD:?run make secrets}@postgres:5432/gyrus
  GYRUS_REDIS_URL: redis://:${GYRUS_REDIS_PASSWORD:?run make secrets}@redis:6379/0
  GYRUS_METRICS_ADDRESS: 0.0.0.0:9100
  # Every service knows which providers are on. Only the one that calls a provider is given its key.
  GYRUS_JUDGE: ${GYRUS_JUDGE:-}
  GYRUS_JUDGE_MODEL: ${GYRUS_JUDGE_MODEL:-}
  GYRUS_JUDGE_URL: ${GYRUS_JUDGE_URL:-}
  GYRUS_JUDGE_INPUT_PRICE: ${GYRUS_JUDGE_INPUT_PRICE:-}
  GYRUS_JUDGE_OUTPUT_PRICE: ${GYRUS_JUDGE_OUTPUT_PRICE:-}
  GYRUS_JUDGE_RATE: ${GYRUS_JUDGE_RATE:-}
  GYRUS_JUDGE_TOKEN_RATE: ${GYRUS_JUDGE_TOKEN_RATE:-}
  GYRUS_WRITER: ${GYRUS_WRITER:-}
  GYRUS_WRITER_MODEL: ${GYRUS_WRITER_MODEL:-}
  GYRUS_WRITER_URL: ${GYRUS_WRITER_URL:-}
  GYRUS_OLLAMA_HOST: ${GYRUS_OLLAMA_HOST:-host.docker.internal}
  GYRUS_WRITER_INPUT_PRICE: ${GYRUS_WRITER_INPUT_PRICE:-}
  GYRUS_WRITER_OUTPUT_PRICE: ${GYRUS_WRITER_OUTPUT_PRICE:-}
  GYRUS_WRITER_CONTEXT: ${GYRUS_WRITER_CONTEXT:-}
  GYRUS_WRITER_MAX_TOKENS: ${GYRUS_WRITER_MAX_TOKENS:-}
  GYRUS_WRITER_TIMEOUT: ${GYRUS_WRITER_TIMEOUT:-}
  GYRUS_EMBEDDER: ${GYRUS_EMBEDDER:-}
  GYRUS_EMBEDDER_MODEL: ${GYRUS_EMBEDDER_MODEL:-}
  GYRUS_EMBEDDER_URL: ${GYRUS_EMBEDDER_URL:-}
  GYRUS_EMBEDDER_INPUT_PRICE: ${GYRUS_EMBEDDER_INPUT_PRICE:-}
  GYRUS_LOCAL_MODEL: ${GYRUS_LOCAL_MODEL:-}
  HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
  GYRUS_CACHE_MB: ${GYRUS_CACHE_MB:-}
  GYRUS_DISK_CACHE_MB: ${GYRUS_DISK_CACHE_MB:-}

x-embedding: &embedding
  <<: *environment
  GYRUS_EMBEDDER_API_KEY: ${GYRUS_EMBEDDER_API_KEY:-}
  DEEPINFRA_API_KEY: ${DEEPINFRA_API_KEY:-}
  VOYAGE_API_KEY: ${VOYAGE_API_KEY:-}

x-service: &service
  <<: *container
  build: .
  init: true
  environment: *environment
  extra_hosts: ["host.docker.internal:host-gateway"]  # for a model that the host serves
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck: &healthcheck
    # A worker passes if a task that it sends itself through Redis arrives.
    # Docker gives containers the host's proxy settings, which no health check must follow.
    test: [CMD, env, no_proxy=127.0.0.1, python, -c,
           "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/health', timeout=8)"]
    interval: 10s
    timeout: 10s
    start_period: 30s

services:
  postgres:
    <<: *container
    image: pgvector/pgvector:0.8.6-pg17
    user: postgres
    command:
      - postgres
      - --shared_buffers=1GB
      - --work_mem=16MB
      - --maintenance_work_mem=256MB
      - --max_connections=400  # a service's process opens up to 20
      - --max_wal_size=4GB
      - --default_toast_compression=lz4
      - --wal_compression=lz4
      - --random_page_cost=1.1
      - --jit=off
      # A worker that has gone must not keep its locks: neither within a long statement, nor if its host died silently.
      - --client_connection_check_interval=5s
      - --tcp_keepalives_idle=15
      - --tcp_keepalives_interval=5
      - --tcp_keepalives_count=3
      - --log_min_error_statement=panic  # statements carry source text and passwords
    environment:
      POSTGRES_DB: gyrus
      POSTGRES_USER: gyrus_owner
      POSTGRES_PASSWORD: ${GYRUS_OWNER_PASSWORD:?run make secrets}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 512mb
    stop_grace_period: 60s
    healthcheck:
      # Over TCP, since the server that makes the database at first start listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gyrus_owner, --dbname=gyrus]
      interval: 5s
      start_period: 60s

  redis:
    <<: *container
    image: redis:8.2-alpine
    user: redis
    # Postgres is the truth, so nothing is saved; and nothing is evicted, so that a full queue is an error.
    command: [redis-server, --save, "", --appendonly, "no", --maxmemory-policy, noeviction,
              --requirepass, "${GYRUS_REDIS_PASSWORD:?run make secrets}"]
    environment:
      REDISCLI_AUTH: ${GYRUS_REDIS_PASSWORD:?run make secrets}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  # The only container of ours that is given the owner's password and the first key.
  migrate:
    <<: *container
    build: .
    restart: "no"
    command: [admin, migrate]
    environment:
      <<: *environment
      GYRUS_MIGRATION_DATABASE_URL: postgresql://gyrus_owner:${GYRUS_OWNER_PASSWORD:?run make secrets}@postgres:5432/gyrus
      GYRUS_FIRST_KEY: ${GYRUS_FIRST_KEY:?run make secrets}
    depends_on:
      postgres: {condition: service_healthy}

  gateway:
    <<: *service
    command: [serve, gateway, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      GYRUS_PUBLIC_URL: ${GYRUS_PUBLIC_URL:-}
      GYRUS_SECRET_KEY: ${GYRUS_SECRET_KEY:-}  # without it, all works but sign-in, git tokens and webhooks
      GYRUS_OIDC_ISSUER: ${GYRUS_OIDC_ISSUER:-}
      GYRUS_OIDC_CLIENT_ID: ${GYRUS_OIDC_CLIENT_ID:-}
      GYRUS_OIDC_CLIENT_SECRET: ${GYRUS_OIDC_CLIENT_SECRET:-}
      GYRUS_OIDC_GROUPS_CLAIM: ${GYRUS_OIDC_GROUPS_CLAIM:-}
      GYRUS_FORGE: ${GYRUS_FORGE:-}
      GYRUS_FORGE_URL: ${GYRUS_FORGE_URL:-}
      GYRUS_FORGE_CLIENT_ID: ${GYRUS_FORGE_CLIENT_ID:-}
      GYRUS_FORGE_CLIENT_SECRET: ${GYRUS_FORGE_CLIENT_SECRET:-}
      GYRUS_CLIENT_HOSTS: ${GYRUS_CLIENT_HOSTS:-}
    ports: ["${GYRUS_LISTEN:-127.0.0.1:8000}:8000"]  # a range of ports lets it scale
    healthcheck:
      <<: *healthcheck
      test: [CMD, env, no_proxy=127.0.0.1, python, -c,
             "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]

  ingest:
    <<: *service
    command: [serve, ingest]
    environment:
      <<: *embedding
      GYRUS_SECRET_KEY: ${GYRUS_SECRET_KEY:-}
      GYRUS_GIT_HOSTS: ${GYRUS_GIT_HOSTS:-}
      GYRUS_LEND_GIT_CREDENTIALS: ${GYRUS_LEND_GIT_CREDENTIALS:-}
      GYRUS_POLL_SECONDS: ${GYRUS_POLL_SECONDS:-}
      GYRUS_POLL_BUDGET: ${GYRUS_POLL_BUDGET:-}
    cpu_shares: 256  # questions come before indexing
    volumes: ["mirrors:/var/lib/gyrus/mirrors", "models:/var/lib/gyrus/models", "cache:/var/lib/gyrus/cache"]

  retrieve:
    <<: *service
    command: [serve, retrieve]
    environment: *embedding
    volumes: ["models:/var/lib/gyrus/models", "cache:/var/lib/gyrus/cache"]

  review:
    <<: *service
    command: [serve, review]
    environment:
      <<: *environment
      GYRUS_PUBLIC_URL: ${GYRUS_PUBLIC_URL:-}  # checks link to their reports
    cpu_shares: 512

  memory:
    <<: *service
    command: [serve, memory]
    volumes: ["models:/var/lib/gyrus/models"]

  beat:
    <<: *service
    command: [serve, beat]

  # These two run when COMPOSE_PROFILES names them. See docs/configuration.md.
  judge:
    <<: *service
    profiles: [judge]
    command: [serve, judge]
    environment:
      <<: *environment
      GYRUS_JUDGE_API_KEY: ${GYRUS_JUDGE_API_KEY:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
      TYPESAFE_API_KEY: ${TYPESAFE_API_KEY:-}

  writer:
    <<: *service
    profiles: [writer]
    command: [serve, writer]
    environment:
      <<: *environment
      GYRUS_WRITER_API_KEY: ${GYRUS_WRITER_API_KEY:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      FIREWORKS_API_KEY: ${FIREWORKS_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    user: nobody
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro,z
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro,z
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:9090/-/healthy"]
      interval: 10s

  grafana:
    <<: *container
    image: grafana/grafana:12.1.0
    user: "472"
    # With no password Grafana would take `admin`. It alone refuses to start then, so an upgrade still serves.
    entrypoint: [sh, -c, ': "$${GF_SECURITY_ADMIN_PASSWORD:?run make secrets}"; exec /run.sh']
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GYRUS_GRAFANA_PASSWORD:-}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/judge.json
      NO_PROXY: prometheus  # Docker hands on the host's proxy, which cannot reach it
      no_proxy: prometheus
      GF_USERS_ALLOW_SIGN_UP: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["${GYRUS_GRAFANA_LISTEN:-127.0.0.1:3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

volumes:
  postgres:
  mirrors:
  cache:
  models:
  prometheus:
  grafana:
